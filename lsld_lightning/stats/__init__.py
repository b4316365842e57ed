"""Statistics that the models and the review share. They need NumPy and SciPy alone."""
