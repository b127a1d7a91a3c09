"""The tests that a table carries in the pipeline file: running them, comparing results, and making new ones."""
