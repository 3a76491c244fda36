"""Batches, the training loop and saved runs."""
