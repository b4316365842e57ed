"""Metrics, as pure functions of predictions and labels."""
