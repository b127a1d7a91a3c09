"""From a pipeline file to checked SQL."""
