"""An audit's findings, figures and page."""
