"""The audit's statistics, as pure functions of ratings and verdicts. Nothing here reads a file or imports torch."""
