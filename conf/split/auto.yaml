# fixed if the data set has a split of its own, and otherwise items.
name: auto
folds: 5
validation_share: 0.2
train_on_dev: false
