"""The compound PCFG and its chart algorithms."""
