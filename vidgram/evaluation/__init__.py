"""Trees, treebanks, baselines and scores. Nothing here needs torch."""
