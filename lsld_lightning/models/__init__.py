"""The models, each a LightningModule, with the batches, likelihood, registry and checkpoints that they share."""
