"""Rater-level data: readers, downloads, splits and the DataModule."""
