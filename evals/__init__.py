"""The ablation: Inspect tasks, harnesses, grading, statistics and reports."""
