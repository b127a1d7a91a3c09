"""Proposing which source column belongs to which target column of a cookbook."""
