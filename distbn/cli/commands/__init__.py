"""One module per command, each with a function named `run_command`."""
