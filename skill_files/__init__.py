"""A skill on disk, with its suite, provenance, verdicts and history."""
