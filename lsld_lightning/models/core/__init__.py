"""What every model stands on: batches, raters, likelihoods, the registry and checkpoints."""
