"""Phrase grounding on Flickr30k Entities: CoMMA within the model of Gupta et al. (2020)."""
