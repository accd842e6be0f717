"""Docs to passages, search, and the product catalog."""
