"""Fits the weights of the cues again: see docs/models.md."""
