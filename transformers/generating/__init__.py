"""Made-up rows for trying pipelines out."""
