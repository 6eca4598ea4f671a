"""Decodes and validates the arrays of `certificate.npz`. docs/certificates.md defines them."""

import copy
import json
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from distbn.arrays import Ints
from distbn.checker.cuts import decode_cut
from distbn.checker.errors import require_condition
from distbn.checker.lagrangian import WeightedCuts
from distbn.model.families import Families, build_families

FORMAT_VERSIONS = (1, 2)

type Step = dict[str, Any]
type ComponentId = tuple[int, ...]
type DecisionPath = tuple[tuple[int, int, bool], ...]


class Certificate:
    """Each of `cuts` but a counting row is valid, and no multiplier is negative."""

    def __init__(self, arrays: Mapping[str, Any], memory_limit: int) -> None:
        self.families = _decode_families(arrays)
        self.global_arrays = {key: arrays[key] for key in arrays if key.startswith("global_")}
        self.nodes: dict[tuple[ComponentId, DecisionPath], list[Step]] = {
            (tuple(node["part"]), tuple(map(tuple, node["path"]))): node["steps"]
            for node in json.loads(arrays["nodes"].tobytes())
        }
        self._multipliers = _to_vector(arrays["multipliers"], np.float64)
        require_condition(
            (np.isfinite(self._multipliers) & (self._multipliers >= 0)).all(),
            "A multiplier is negative or not finite.",
        )
        cut_words = _to_int_vector(arrays["cuts"])
        self._cut_indices = _to_int_vector(arrays["priced_cuts"])
        ends = np.cumsum(_to_int_vector(arrays["cut_lengths"])).tolist()
        self.cuts = [
            decode_cut(cut_words[start:end], memory_limit) for start, end in pairwise([0, *ends])
        ]

    def replace_families(self, families: Families) -> Certificate:
        """Return the same proof for other families. No step's validity depends on them."""
        certificate = copy.copy(self)
        certificate.families = families
        return certificate

    def get_weighted_cuts(self, step: Step) -> WeightedCuts:
        index_range = slice(*step["prices"])
        cuts = [self.cuts[index] for index in self._cut_indices[index_range].tolist()]
        return list(zip(cuts, self._multipliers[index_range].tolist(), strict=True))


def _to_int_vector(array: Any) -> Ints:
    return _to_vector(array, np.int64)


def _to_vector(array: Any, dtype: type) -> Any:
    require_condition(array.ndim == 1, f"An array has the shape {array.shape}, not one dimension.")
    return array.astype(dtype, casting="safe")


def _decode_families(arrays: Mapping[str, Any]) -> Families:
    counts, sizes, parents = (
        _to_int_vector(arrays[key]) for key in ("set_counts", "set_sizes", "parents")
    )
    scores = _to_vector(arrays["scores"], np.float64)
    require_condition(
        0 < counts.min() <= counts.max() <= len(sizes)
        and 0 <= sizes.min() <= sizes.max() < len(counts)
        and scores.shape == sizes.shape == (counts.sum(),)
        and sizes.sum() == len(parents)
        and np.isfinite(scores).all(),
        "The arrays 'set_counts', 'set_sizes', 'parents' and 'scores' are inconsistent.",
    )
    child = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    family = np.repeat(np.arange(len(sizes)), sizes)
    require_condition(
        ((parents >= 0) & (parents < len(counts)) & (parents != child[family])).all()
        and (np.diff(family * len(counts) + parents) > 0).all(),
        "A parent set is not an ascending list of variables other than its child.",
    )
    return build_families(len(counts), child, scores, sizes, parents.astype(np.int32))
