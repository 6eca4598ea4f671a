"""The optimal chordal graph on up to about 22 variables, by dynamic programming with pruning."""
