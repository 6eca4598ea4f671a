"""The implementations of `Solver`, and the choice among them."""
