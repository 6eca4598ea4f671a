"""Reading of a source into a dataset or local scores, and the digest of that data."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from distbn.errors import InputError
from distbn.formats.files import get_format_suffix
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.model.local_scores import LocalScores
from distbn.options.learn_options import LearnOptions
from distbn.options.score_definition import ColumnType
from distbn.options.table_options import TypePolicy
from distbn.pipeline.memory import get_total_memory

_TYPE_POLICIES: dict[tuple[ColumnType, ...], TypePolicy] = {
    (ColumnType.CATEGORICAL,): "categorical",
    (ColumnType.CONTINUOUS,): "continuous",
}


def read_input_data(source: Any, name: str, options: LearnOptions) -> Dataset | LocalScores:
    """Each reader is imported only for a source that needs it."""
    if isinstance(source, LocalScores):
        _reject_table_options(name, options)
        return _apply_parent_limit(source, name, options.requested_max_parents)
    if isinstance(source, str | os.PathLike) and get_format_suffix(source) == ".jkl":
        from distbn.formats.jkl import read_jkl

        _reject_table_options(name, options)
        return _apply_parent_limit(read_jkl(Path(source)), name, options.requested_max_parents)
    from distbn.formats.tables.load import load_dataset

    policy = _TYPE_POLICIES.get(options.score.definition.column_types, "inferred")
    return load_dataset(source, options.table, policy, get_total_memory())


def compute_data_digest(data: Dataset | LocalScores) -> str:
    """Return the SHA-256 that `run.json` stores, so the order of its inputs must not change."""
    header: list[Any] = [data.variables]
    arrays: list[Any]
    if isinstance(data, Dataset):
        columns = data.columns
        header += [
            [c.labels for c in columns if isinstance(c, CategoricalColumn)],
            [*data.intervened],
        ]
        arrays = [c.codes if isinstance(c, CategoricalColumn) else c.values for c in columns]
        arrays += [*data.intervened.values(), [] if data.weights is None else data.weights]
    else:
        families = data.families
        arrays = [
            families.offsets,
            families.child,
            families.scores,
            families.starts,
            families.parents,
        ]
    digest = hashlib.sha256(json.dumps([header, [len(array) for array in arrays]]).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _reject_table_options(name: str, options: LearnOptions) -> None:
    actual, defaults = (
        dataclasses.asdict(values.table) | {"score": values.score}
        for values in (options, LearnOptions())
    )
    if flags := [f"--{option}" for option in actual if actual[option] != defaults[option]]:
        raise InputError(
            f"{name} holds local scores, which {' and '.join(flags)} cannot change. "
            "Omit that, or give the table."
        )


def _apply_parent_limit(scores: LocalScores, name: str, limit: int | None) -> LocalScores:
    """Pruning stays valid: a pruned set's dominating subset is within any limit that it is."""
    sizes = np.diff(scores.families.starts)
    if limit is None or limit >= sizes.max():
        return scores
    families = scores.families.select_families(np.flatnonzero(sizes <= limit))
    if (family_counts := np.diff(families.offsets)).min() == 0:
        raise InputError(
            f"{name}: variable {scores.variables[family_counts.argmin()]!r} has no parent set "
            f"within --max-parents {limit}. Raise the limit."
        )
    coverage, covered_size = scores.coverage, scores.coverage.max_parents
    if covered_size is None or limit <= covered_size:
        coverage = dataclasses.replace(coverage, max_parents=limit, larger_set_count=0)
    else:
        larger_count = int(np.count_nonzero((covered_size < sizes) & (sizes <= limit)))
        coverage = dataclasses.replace(coverage, larger_set_count=larger_count)
    return dataclasses.replace(scores, families=families, coverage=coverage)
