"""One LightningModule a file, on a shared base."""
