"""The run directory, at a path or a URI, and the codecs of its files."""
