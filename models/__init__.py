"""Model choice, calls, spend, and the embedded server."""
