"""A study: its config, and the runs and files that follow from it. Light enough for the Snakefile."""
