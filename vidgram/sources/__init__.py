"""Where the inputs are published, and how they get onto the disk."""
