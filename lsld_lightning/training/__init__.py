"""Fitting, tuning and cross-validating a model. It returns results, and knows nothing of Hydra, W&B or run folders."""
