"""Teachers, which score the spans of the training sentences, and their vote."""
