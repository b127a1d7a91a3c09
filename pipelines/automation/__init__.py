"""Runs that nobody starts by hand, and notices of their failure."""
