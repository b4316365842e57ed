"""Reviewing the ratings themselves: each item's consensus, each rater's quality, and what to have rated next."""
