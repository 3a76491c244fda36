# CoMMA: training, pointing and phrase grounding.

GROUNDING_FILES = []
