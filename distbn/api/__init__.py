"""The public functions. Each wires the lower layers together."""
