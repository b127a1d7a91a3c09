"""The languages of the script step, one package each. `scripts/interface.py` says what an engine provides."""
