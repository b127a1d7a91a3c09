"""Value transformers, the links of a cookbook's chains: one file each."""
