"""The report on trained models, and a run's scores in the terminal."""
