"""The panel of the REST step."""
