"""A review's findings, figures and page."""
