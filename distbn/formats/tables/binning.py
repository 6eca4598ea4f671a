"""Discretises continuous columns into right-closed bins."""

import numpy as np

from distbn.arrays import Floats
from distbn.formats.tables.cells import format_number, select_code_dtype
from distbn.model.dataset import CategoricalColumn


def compute_cut_points(
    values: Floats, weights: Floats | None, method: str, bin_count: int
) -> Floats:
    """Return the upper bound of every bin except the last.

    Equal values share a bin, no bin is empty, and a nonconstant column gets at least two bins.
    """
    distinct, inverse = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return distinct[:0]
    steps = np.arange(1, bin_count)
    if method == "uniform":
        cuts = distinct[0] + (distinct[-1] - distinct[0]) * steps / bin_count
        # A value on a boundary belongs to the lower bin, even if `cuts` was rounded down.
        tolerance = 4 * np.spacing(np.abs(distinct[[0, -1]]).max())
        last_below = distinct.searchsorted(cuts + tolerance, "right") - 1
        cuts = np.maximum(cuts, distinct[last_below])
    else:
        cumulative_weights = np.cumsum(np.bincount(inverse, weights))
        last_below = cumulative_weights.searchsorted(
            cumulative_weights[-1] * steps / bin_count * (1 - 1e-12)
        )
        cuts = distinct[last_below]
    ends, first_indices = np.unique(last_below, return_index=True)
    cuts = cuts[first_indices[ends < len(distinct) - 1]]
    return cuts if len(cuts) else distinct[-2:-1]


def discretize_column(name: str, values: Floats, cuts: Floats) -> CategoricalColumn:
    """Label each value with its bin. Labels ascend; the last is "" if any value is missing."""
    ends = _format_cut_points(cuts)
    lower_bounds, upper_bounds = ["-inf", *ends], [*(f"{end}]" for end in ends), "inf)"]
    labels = [f"({low}, {high}" for low, high in zip(lower_bounds, upper_bounds, strict=True)]
    codes = cuts.searchsorted(values).astype(select_code_dtype(len(labels) + 1))
    is_missing = np.isnan(values)
    if is_missing.all():
        return CategoricalColumn(name, ("",), np.zeros(len(values), np.uint8))
    if is_missing.any():
        codes[is_missing] = len(labels)
        labels.append("")
    return CategoricalColumn(name, tuple(labels), codes)


def _format_cut_points(cuts: Floats) -> list[str]:
    """Round `cuts` to 15 digits to hide rounding error, unless two would then be equal."""
    rounded = [format_number(float(f"{cut:.15g}")) for cut in cuts]
    return (
        rounded
        if len(set(rounded)) == len(rounded)
        else [format_number(cut) for cut in cuts.tolist()]
    )
