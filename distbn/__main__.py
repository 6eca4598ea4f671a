"""Runs the command line as `python -m distbn`."""

from distbn.cli.main import main

if __name__ == "__main__":
    main()
