"""The state of a search tree as plain arrays, for checkpoints. docs/results.md has the layout."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from distbn.arrays import Ints
from distbn.model.cuts import Cut
from distbn.relaxation.cuts.registry import decode_cut
from distbn.search.bitset import pack_indices
from distbn.search.components import Component
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.subproblem import Subproblem, decode_path, encode_path


@dataclass(frozen=True, slots=True)
class SearchState:
    bound: float
    incumbent: Ints | None
    combined_selection: Ints
    components: list[tuple[Component, list[Subproblem]]]


def encode_search_state(state: SearchState) -> dict[str, np.ndarray]:
    """Return `outline`, a JSON text, and the arrays `numbers` and `bits`, which it slices."""
    integers, bits = _ArrayBuffer(np.int32), _ArrayBuffer(np.uint8)
    cut_indices: dict[Cut, int] = {}

    @cache  # Sibling subproblems share one object.
    def encode_cuts(cuts: SerializedCuts) -> tuple[int, int]:
        return integers.append_values([cut_indices.setdefault(c, len(cut_indices)) for c in cuts])

    def encode_subproblem(subproblem: Subproblem) -> dict[str, Any]:
        bitset = subproblem.active_bitset
        return {
            "path": encode_path(subproblem.path),
            "bound": subproblem.bound,
            "alive": None if bitset is None else bits.append_values(bitset),
            "cuts": encode_cuts(subproblem.cuts),
            "basic": integers.append_values(subproblem.basic_families),
            "effort": subproblem.effort,
            "set_size": subproblem.support_size,
        }

    header = {
        "bound": state.bound,
        "incumbent": None if state.incumbent is None else state.incumbent.tolist(),
        "assembly": state.combined_selection.tolist(),
        "parts": [
            {
                "name": component.name,
                "variables": component.variables.tolist(),
                "families": integers.append_values(component.family_indices),
                "open": [encode_subproblem(subproblem) for subproblem in subproblems],
            }
            for component, subproblems in state.components
        ],
        "cuts": [cut.to_json() for cut in cut_indices],
    }
    text = np.frombuffer(json.dumps(header, separators=(",", ":")).encode(), np.uint8)
    return {"outline": text, "numbers": integers.to_array(), "bits": bits.to_array()}


def decode_search_state(arrays: Mapping[str, Any]) -> SearchState:
    header = json.loads(arrays["outline"].tobytes())
    integers, bits = arrays["numbers"].astype(np.int64), arrays["bits"]
    cuts = [decode_cut(cut) for cut in header["cuts"]]

    def decode_subproblem(stored: dict[str, Any]) -> Subproblem:
        cut_indices = integers[slice(*stored["cuts"])].tolist()
        return Subproblem(
            path=decode_path(stored["path"]),
            bound=stored["bound"],
            active_bitset=None if stored["alive"] is None else bits[slice(*stored["alive"])],
            cuts=SerializedCuts(tuple(cuts[index] for index in cut_indices)),
            basic_families=integers[slice(*stored["basic"])],
            effort=stored["effort"],
            support_size=stored["set_size"],
        )

    def decode_component(stored: dict[str, Any]) -> tuple[Component, list[Subproblem]]:
        bitset = pack_indices(integers[slice(*stored["families"])])
        component = Component(tuple(stored["name"]), np.array(stored["variables"]), bitset)
        return component, [decode_subproblem(subproblem) for subproblem in stored["open"]]

    return SearchState(
        bound=header["bound"],
        incumbent=None if header["incumbent"] is None else np.array(header["incumbent"]),
        combined_selection=np.array(header["assembly"]),
        components=[decode_component(component) for component in header["parts"]],
    )


class _ArrayBuffer:
    """Many arrays stored as one."""

    def __init__(self, dtype: type[np.integer]) -> None:
        self._arrays = [np.zeros(0, dtype)]
        self._length = 0

    def append_values(self, values: Any) -> tuple[int, int]:
        """Return the start and end of `values` in the final array."""
        self._arrays.append(np.asarray(values, self._arrays[0].dtype))
        self._length += len(values)
        return self._length - len(values), self._length

    def to_array(self) -> np.ndarray:
        return np.concatenate(self._arrays)
