"""A trained model behind HTTP: the API, its guards, and a page for trying it."""
