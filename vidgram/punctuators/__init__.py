"""Our own punctuators: the English one in the package, and those learnt from a user's text."""
