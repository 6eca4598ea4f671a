"""What a caller can request. Nothing here imports numpy or reads a file."""
