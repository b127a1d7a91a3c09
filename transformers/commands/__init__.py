"""Running other programs on batches of rows, for the command step."""
