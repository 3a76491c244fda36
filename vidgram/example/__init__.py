"""The synthetic example: moving shapes, narrated by a known grammar."""
