"""Hardware, weights, and the one loader of pretrained models."""
