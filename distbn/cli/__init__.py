"""The command line: a thin client of the public functions and of `execute_run`."""
