# Unseen items, rated by unseen raters.
name: raters
folds: 5
validation_share: 0.2
