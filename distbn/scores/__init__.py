"""The local score of a given family."""
