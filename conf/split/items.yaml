# Unseen items, in the data set's own order: the paper's protocol.
name: items
folds: 5
validation_share: 0.2
