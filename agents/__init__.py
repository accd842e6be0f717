"""The ADK workflows that write, improve and refresh skills."""
