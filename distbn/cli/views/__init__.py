"""Terminal output: progress on stderr, and results on stdout."""
