"""The outputs of the benchmarks: result files, and the tables and plots that the docs make of them."""
