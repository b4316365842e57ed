"""Asking language models: one client for values and for verdicts."""
