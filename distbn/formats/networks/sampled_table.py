"""Formats rows sampled from a network as CSV."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distbn.formats.renaming import format_renaming_notes
from distbn.formats.spreadsheet import escape_formula, format_csv, format_csv_cell
from distbn.networks.network import NetworkLayout

_CHUNK_CELLS = 1 << 16


def format_sampled_csv(
    layout: NetworkLayout, columns: Sequence[NDArray[Any]]
) -> tuple[bytes, list[str]]:
    """Return the CSV content, and notes on any names or labels that were escaped as formulas."""
    names = layout.dag.variables
    cells = [
        None if labels is None else np.array([format_csv_cell(label) for label in labels], object)
        for labels in layout.labels
    ]
    chunks, chunk_row_count = [format_csv([names]).encode()], max(256, _CHUNK_CELLS // len(names))
    for start in range(0, len(columns[0]), chunk_row_count):
        parts = (column[start : start + chunk_row_count] for column in columns)
        texts = [
            map(repr, part.tolist()) if labels is None else labels[part].tolist()
            for labels, part in zip(cells, parts, strict=True)
        ]
        chunks.append(("\n".join(map(",".join, zip(*texts, strict=True))) + "\n").encode())
    distinct_texts = dict.fromkeys(
        [*names, *(label for labels in layout.labels for label in labels or ())]
    )
    notes = format_renaming_notes(
        "text that a spreadsheet would run as a formula",
        ((text, escape_formula(text)) for text in distinct_texts),
    )
    return b"".join(chunks), notes
