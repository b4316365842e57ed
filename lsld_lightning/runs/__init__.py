"""Cross-validation, the run folder and experiment tracking."""
