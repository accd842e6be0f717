"""Diagnosing failures and proposing edits."""
