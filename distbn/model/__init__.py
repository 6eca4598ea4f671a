"""The values that all other layers exchange."""
