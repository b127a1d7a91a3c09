"""Timings, each as a ratio to a baseline in the same run. `make bench ARGS=NAME` runs one module."""
