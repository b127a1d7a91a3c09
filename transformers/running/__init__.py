"""Carrying out a plan: counts, rejects, batch steps and publishing."""
