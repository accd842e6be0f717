"""One reader per file format; each turns text into blocks."""
