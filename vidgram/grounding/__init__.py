"""CoMMA: where in the frame a narration happens."""
