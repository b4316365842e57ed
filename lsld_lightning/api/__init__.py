"""The Python API: from arguments to the same calls that the commands make."""
