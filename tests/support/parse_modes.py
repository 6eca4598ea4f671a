"""Forces each code path of the delimited-text reader. All must give the same result."""

from distbn.formats.tables import delimited

PARSE_MODES = ("single block", "multiple blocks", "row by row")


def force_parse_mode(monkeypatch, mode):
    if mode == "multiple blocks":
        monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
        monkeypatch.setattr(delimited, "_BLOCK_BYTES_PER_COLUMN", 0)
    elif mode == "row by row":
        monkeypatch.setattr(delimited, "normalize_block", lambda *_: None)
