"""Verdict tables and their statistics. Nothing here imports torch."""
