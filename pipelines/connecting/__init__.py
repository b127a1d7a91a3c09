"""The databases, folders and APIs that pipelines may reach."""
