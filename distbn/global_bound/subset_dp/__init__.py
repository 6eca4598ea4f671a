"""The dynamic program over all parent sets of a continuous table. See docs/method.md."""
