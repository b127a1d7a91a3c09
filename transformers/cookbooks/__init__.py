"""What the cookbook step and its value transformers are built from."""
