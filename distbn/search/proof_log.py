"""A search's proof, kept compact, as the arrays of a certificate. See docs/certificates.md."""

import json
import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Floats
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.search.proof_steps import (
    BranchStep,
    LagrangianStep,
    LeafStep,
    OrderGraphStep,
    ProofSegment,
    ProofStep,
    SplitStep,
)
from distbn.search.subproblem import Decision, decode_path, encode_path

_WORD = np.dtype("<i4")


class _EncodedStep(NamedTuple):
    """A step's JSON fields, and its encoded cuts with their multipliers."""

    fields: dict[str, Any]
    cuts: tuple[bytes, ...] = ()
    multipliers: Floats | None = None

    @property
    def is_bound_only(self) -> bool:
        return self.multipliers is not None and self.fields.get("drop_below") is None


class ProofLog:
    """Segments are encoded on export, so that accepting a task's result stays cheap."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[tuple[int, ...], tuple[Decision, ...]], list[_EncodedStep]] = {}
        self._pending_segments: list[ProofSegment] = []
        self._encoded_cuts: dict[Cut, bytes] = {}

    def set_root_step(self, fields: dict[str, Any]) -> None:
        """Prepend a step of another solver to the root's, replacing any of the same kind."""
        steps = self._nodes.get(((), ()), ())
        other_steps = (step for step in steps if step.fields["kind"] != fields["kind"])
        self._nodes[(), ()] = [_EncodedStep(fields), *other_steps]

    def add_segment(self, segment: ProofSegment) -> None:
        self._pending_segments.append(segment)

    def export_state(self) -> dict[str, np.ndarray]:
        self._encode_pending_segments()
        cut_indices: dict[bytes, int] = {}
        used_cuts: list[int] = []
        multipliers, nodes = [np.zeros(0)], []
        for (component_name, path), steps in self._nodes.items():
            stored_steps = [dict(step.fields) for step in steps]
            for stored, step in zip(stored_steps, steps, strict=True):
                if step.multipliers is not None:
                    stored["prices"] = [len(used_cuts), len(used_cuts) + len(step.cuts)]
                    used_cuts += [cut_indices.setdefault(c, len(cut_indices)) for c in step.cuts]
                    multipliers.append(step.multipliers)
            nodes.append({"part": component_name, "path": encode_path(path), "steps": stored_steps})
        return {
            "nodes": np.frombuffer(json.dumps(nodes, separators=(",", ":")).encode(), np.uint8),
            "cuts": _compress_integers(np.frombuffer(b"".join(cut_indices), _WORD)),
            "cut_lengths": _compress_integers([len(cut) // _WORD.itemsize for cut in cut_indices]),
            "priced_cuts": _compress_integers(used_cuts),
            "multipliers": np.concatenate(multipliers),
        }

    def import_state(self, arrays: Mapping[str, Any]) -> None:
        words, ends = arrays["cuts"].astype(_WORD), np.cumsum(arrays["cut_lengths"]).tolist()
        cuts = [words[start:end].tobytes() for start, end in pairwise([0, *ends])]

        def decode_step(stored: dict[str, Any]) -> _EncodedStep:
            if "prices" not in stored:
                return _EncodedStep(stored)
            span = slice(*stored.pop("prices"))
            used_cuts = tuple(cuts[index] for index in arrays["priced_cuts"][span].tolist())
            return _EncodedStep(stored, used_cuts, arrays["multipliers"][span])

        self._pending_segments = []
        self._nodes = {
            (tuple(node["part"]), decode_path(node["path"])): [*map(decode_step, node["steps"])]
            for node in json.loads(arrays["nodes"].tobytes())
        }

    def _encode_pending_segments(self) -> None:
        for segment in self._pending_segments:
            steps = self._nodes.setdefault((segment.component_name, segment.path), [])
            for new_step in map(self._encode_step, segment.steps):
                steps[:] = [*(step for step in steps if not _supersedes(new_step, step)), new_step]
        self._pending_segments = []

    def _encode_step(self, step: ProofStep) -> _EncodedStep:
        fields: dict[str, Any]
        match step:
            case LeafStep():
                return _EncodedStep({"kind": "exhaust"})
            case BranchStep(parent, child):
                return _EncodedStep({"kind": "branch", "parent": int(parent), "child": int(child)})
            case SplitStep(components):
                return _EncodedStep({"kind": "split", "pieces": components})
            case LagrangianStep(drop_below=threshold):
                is_fixing = threshold > -math.inf
                fields = {"kind": "bound", "drop_below": threshold if is_fixing else None}
            case OrderGraphStep():
                fields = {"kind": "order", "partitions": step.partitions, "floor": step.bound}
        return _EncodedStep(fields, tuple(map(self._encode_cut, step.cuts)), step.multipliers)

    def _encode_cut(self, cut: Cut) -> bytes:
        return self._encoded_cuts.get(cut) or self._encoded_cuts.setdefault(
            cut, cut.encode_for_certificate()
        )


def encode_families(families: Families) -> dict[str, np.ndarray]:
    return {
        "set_counts": _compress_integers(np.diff(families.offsets)),
        "set_sizes": _compress_integers(np.diff(families.starts)),
        "parents": _compress_integers(families.parents),
        "scores": families.scores,
    }


def _supersedes(new: _EncodedStep, old: _EncodedStep) -> bool:
    """A node records a bound-only step only if its bound is below all earlier ones."""
    if not old.is_bound_only or new.multipliers is None or old.multipliers is None:
        return False
    has_same_cuts = old.fields["kind"] == "bound" and old.cuts == new.cuts
    return new.is_bound_only or (has_same_cuts and np.array_equal(old.multipliers, new.multipliers))


def _compress_integers(values: Any) -> np.ndarray:
    """Convert integers to the smallest type that holds them."""
    array = np.asarray(values, np.int64)
    extremes = array.min(initial=0), array.max(initial=0)
    return array.astype(np.result_type(*map(np.min_scalar_type, extremes)))
