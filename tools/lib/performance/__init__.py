"""Runs the benchmarks and writes their figures into the manual, with only the standard library."""
