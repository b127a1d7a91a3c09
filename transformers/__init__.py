"""The engine: reads a pipeline file, validates it, and previews or runs it on DuckDB. It never imports Django."""
