"""The study of missing-data masks: Table 1 of the paper, its controls, and no oracle."""
