"""File formats for networks with parameters, and CSV output of sampled rows."""
