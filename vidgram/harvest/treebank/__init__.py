"""A treebank as a corpus without trees, and as two benchmarks."""
