"""Video-span matching: what MMC-PCFG and PTC-PCFG add to the grammar."""
