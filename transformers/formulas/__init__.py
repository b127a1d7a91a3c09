"""Formulas: parsed by DuckDB, then typed and rewritten here into SQL that is exact and never throws."""
