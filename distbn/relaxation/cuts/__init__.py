"""The cut types, one per file. A new type also needs one entry in `registry.py`."""
