"""Calling HTTP APIs: what the REST step, the REST source and the editor share."""
