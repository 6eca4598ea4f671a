"""The stored form of an enumeration's state; docs/scores.md lists the arrays."""

import json
import math
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.enumeration.greedy.order_search import OrderSearchStage
from distbn.enumeration.greedy.parent_pools import ParentPoolStage
from distbn.enumeration.greedy.topological_orders import sort_by_priority
from distbn.enumeration.lattice.lattice import LevelCounts
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.widening import Widening
from distbn.model.family_batch import FamilyBatch, concatenate_batches
from distbn.model.solution import Solution

_VERSION = 1
_COUNT_COLUMNS = 5


class EnumerationCheckpoint(NamedTuple):
    """The families and counts of the complete levels, and of a prefix of the next level's sets.

    `families` also has the larger sets if `is_finished`, or during a `widening` or the
    `parent_pools`. The arrays of the fields that default to None are optional.
    """

    families: FamilyBatch
    level_counts: list[LevelCounts]
    completed_prefix: tuple[FamilyBatch, LevelCounts]
    order_digest: int
    is_finished: bool
    widening: Widening | None = None
    incumbent: Solution | None = None
    order_search: OrderSearchStage | None = None
    parent_pools: ParentPoolStage | None = None

    def encode_arrays(self) -> dict[str, NDArray[Any]]:
        prefix_families, prefix_counts = self.completed_prefix
        families = concatenate_batches([self.families, prefix_families])
        count_rows = [_encode_counts(counts) for counts in (*self.level_counts, prefix_counts)]
        arrays = {
            "version": np.array(_VERSION),
            "child": families.child,
            "scores": families.scores,
            "sizes": families.sizes,
            "parents": families.parents,
            "tallies": np.array(count_rows, np.int64),
            "walk": np.array(self.order_digest),
            "finished": np.array(self.is_finished),
        }
        if widening := self.widening:
            arrays["widening_number"] = np.array(widening.number)
            arrays["widening_level"] = np.array(widening.last_level)
            arrays["widening_effort"] = np.array(widening.effort_factor)
        if incumbent := self.incumbent:
            arrays["incumbent_sizes"] = np.array([*map(len, incumbent.parents)], np.int64)
            arrays["incumbent_parents"] = np.array([*chain(*incumbent.parents)], np.int32)
            arrays["incumbent_score"] = np.array(incumbent.score)
        if self.order_search:
            arrays["order_search"] = _encode_stage(self.order_search)
        if self.parent_pools:
            arrays["parent_pools"] = _encode_stage(self.parent_pools)
        return arrays

    @classmethod
    def decode_arrays(
        cls,
        arrays: Mapping[str, NDArray[Any]],
        variable_count: int,
        plan: EnumerationPlan | None = None,
    ) -> EnumerationCheckpoint:
        """`order_search` and `parent_pools` are decoded only if `plan` is given."""
        try:
            if int(arrays["version"]) != _VERSION:
                raise ValueError(
                    f"the saved scores have version {arrays['version']}, not {_VERSION}"
                )
            families = FamilyBatch(
                child=arrays["child"].astype(np.int32, casting="equiv"),
                scores=arrays["scores"].astype(np.float64, casting="equiv"),
                sizes=arrays["sizes"].astype(np.int64, casting="equiv"),
                parents=arrays["parents"].astype(np.int32, casting="equiv"),
            )
            *level_counts, prefix_counts = map(_decode_counts, arrays["tallies"])
            order_digest, is_finished = int(arrays["walk"]), bool(arrays["finished"])
            widening = _decode_widening(arrays, len(level_counts))
            incumbent = _decode_incumbent(arrays, variable_count)
        except (KeyError, TypeError) as error:
            raise ValueError(f"the saved scores are incomplete: {error!r}") from None
        complete_count = families.family_count - prefix_counts.kept_count
        if not _is_consistent(families, complete_count, variable_count) or min(prefix_counts) < 0:
            raise ValueError("the saved scores are inconsistent with the data set")
        is_in_prefix = np.arange(families.family_count) >= complete_count
        prefix = (families.select_families(is_in_prefix), prefix_counts)
        families = families.select_families(~is_in_prefix)
        return cls(
            families,
            level_counts,
            prefix,
            order_digest,
            is_finished,
            widening,
            incumbent,
            _decode_stage(OrderSearchStage, arrays.get("order_search"), plan),
            _decode_stage(ParentPoolStage, arrays.get("parent_pools"), plan),
        )


def _encode_stage(stage: OrderSearchStage | ParentPoolStage) -> NDArray[np.uint8]:
    text = json.dumps(stage.encode_record(), separators=(",", ":"), default=lambda v: v.tolist())
    return np.frombuffer(text.encode(), np.uint8)


def _decode_stage[Stage: (OrderSearchStage, ParentPoolStage)](
    stage_type: type[Stage], array: NDArray[Any] | None, plan: EnumerationPlan | None
) -> Stage | None:
    if array is None or plan is None:
        return None
    try:
        return stage_type.decode_record(plan, json.loads(array.tobytes()))
    except (LookupError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(
            f"the saved scores have an invalid {stage_type.__name__}: {error}"
        ) from None


def _decode_widening(arrays: Mapping[str, NDArray[Any]], covered_size: int) -> Widening | None:
    if "widening_number" not in arrays:
        return None
    number, last_level = int(arrays["widening_number"]), int(arrays["widening_level"])
    effort_factor = float(arrays["widening_effort"])
    if number < 1 or last_level - covered_size not in (0, 1) or not 0 <= effort_factor < math.inf:
        raise ValueError("the saved scores have an invalid widening")
    return Widening(number, last_level, effort_factor)


def _decode_incumbent(arrays: Mapping[str, NDArray[Any]], variable_count: int) -> Solution | None:
    if "incumbent_score" not in arrays:
        return None
    score = float(arrays["incumbent_score"])
    families = FamilyBatch(
        child=np.arange(variable_count, dtype=np.int32),
        scores=np.full(variable_count, score),
        sizes=arrays["incumbent_sizes"].astype(np.int64, casting="equiv"),
        parents=arrays["incumbent_parents"].astype(np.int32, casting="equiv"),
    )
    if _is_consistent(families, variable_count, variable_count):
        parents = tuple(families.list_parent_sets())
        if len(sort_by_priority(parents, range(variable_count))) == variable_count:
            return Solution(parents, score)
    raise ValueError("the saved scores have an incumbent that is not a DAG on the data set")


def _encode_counts(counts: LevelCounts) -> list[int]:
    return [
        counts.visited_count,
        counts.scored_count,
        counts.kept_count,
        counts.open_count,
        counts.degenerate_count,
    ]


def _decode_counts(row: NDArray[Any]) -> LevelCounts:
    if len(row) != _COUNT_COLUMNS:
        raise TypeError(f"a row of 'tallies' has {len(row)} entries, not {_COUNT_COLUMNS}")
    return LevelCounts(
        visited_count=int(row[0]),
        scored_count=int(row[1]),
        kept_count=int(row[2]),
        open_count=int(row[3]),
        degenerate_count=int(row[4]),
    )


def _is_consistent(families: FamilyBatch, complete_count: int, variable_count: int) -> bool:
    shapes = {families.child.shape, families.scores.shape, families.sizes.shape}
    return bool(
        shapes == {(families.family_count,)}
        and families.parents.shape == (families.sizes.sum(),)
        and complete_count >= variable_count
        and (families.child[:variable_count] == np.arange(variable_count)).all()
        and families.sizes.min() >= 0
        and np.isfinite(families.scores).all()
        and all(((v >= 0) & (v < variable_count)).all() for v in (families.child, families.parents))
    )
