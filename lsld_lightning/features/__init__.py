"""What models read about an item: human values and sentence embeddings."""
