"""Experiment tracking with W&B or CSV files, and the W&B workspace."""
