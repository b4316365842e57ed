"""The one reader of ratings, the annotation tools' adapters that feed it, and the readers of texts to judge."""
