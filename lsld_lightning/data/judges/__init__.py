"""Machines' and groups' verdicts: their table, and the readers that build it."""
