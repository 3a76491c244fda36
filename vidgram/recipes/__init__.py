"""Joining a family, objectives and teachers into one run."""
