"""What models read about an item: human values, wherever they come from, and encoders."""
