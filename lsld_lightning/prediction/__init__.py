"""Putting a trained model to work on new texts."""
