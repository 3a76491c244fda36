"""Rebuilds the weights of the English punctuator: see docs/punctuation.md."""
