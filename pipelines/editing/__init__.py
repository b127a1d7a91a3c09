"""Changing a pipeline: its draft, revisions, uploads and what its steps keep beside them."""
