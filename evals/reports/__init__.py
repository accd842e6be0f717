"""Results as HTML, CSV, Markdown and JUnit."""
