"""Predict how a population will judge a text, and audit whom a classifier agrees with."""
