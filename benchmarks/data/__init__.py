"""The inputs of the benchmarks: research test sets, and made-up albums, photos and clips."""
