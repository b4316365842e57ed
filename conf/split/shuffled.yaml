# Unseen items in seeded random order, for files that are sorted by label or source.
name: shuffled
folds: 5
validation_share: 0.2
