# Matrix completion: random ratings are hidden.
name: ratings
folds: 5
validation_share: 0.2
