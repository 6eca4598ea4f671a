"""The registry of cut types, which decodes the cuts stored in a checkpoint."""

from collections.abc import Callable, Mapping
from typing import Any

from distbn.model.cuts import Cut
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.counting import CountingCut
from distbn.relaxation.cuts.local import LocalCut


def _decode_log_determinant_cut(stored: Mapping[str, Any]) -> Cut:
    # Only a run on continuous columns imports this type.
    from distbn.relaxation.cuts.log_determinant import LogDeterminantCut

    return LogDeterminantCut.from_json(stored)


# A stored cut has no type tag: the set of its keys identifies its type.
CUT_DECODERS: dict[frozenset[str], Callable[[Mapping[str, Any]], Cut]] = {
    frozenset({"members", "k"}): ClusterCut.from_json,
    frozenset({"members", "entries", "limit"}): LocalCut.from_json,
    frozenset({"terms", "limit"}): CountingCut.from_json,
    frozenset({"members", "matrix", "limit"}): _decode_log_determinant_cut,
}


def decode_cut(stored: Mapping[str, Any]) -> Cut:
    """Invert `Cut.to_json`."""
    decoder = CUT_DECODERS.get(frozenset(stored))
    if decoder is None:
        raise ValueError(f"no cut type is stored with the keys {sorted(stored)}")
    return decoder(stored)
