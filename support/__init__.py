"""Settings, errors, files and progress: what every other folder needs."""
