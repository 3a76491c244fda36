"""Tables and figures, made from summary rows alone."""
