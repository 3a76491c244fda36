"""Training sets as arrays, and the benchmarks' captions and references."""
