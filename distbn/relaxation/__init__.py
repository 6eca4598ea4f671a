"""The LP relaxation, its Lagrangian dual and the cut types."""
