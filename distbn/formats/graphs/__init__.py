"""Graph file formats, and graph drawing."""
