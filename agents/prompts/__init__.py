"""The agents' prompts, as Markdown files."""
