"""Classifiers and language models as judges."""
