"""Sizes past which input is refused. docs/limits.md states them."""

TEXT_CHARACTERS = 100_000
DESCRIPTOR_VALUES = 500
RATINGS = 20_000_000
JUDGES = 200
