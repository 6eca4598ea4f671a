"""The data of a report. Every variable name in it occurs in `ReportContent.graph`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from distbn.graphs.dag import Edge
from distbn.graphs.essential import EssentialGraph
from distbn.model.scope import Scope
from distbn.results.claim_text import ClaimText
from distbn.results.run_status import ProgressRecord

type Pair = frozenset[str]


class LossInterval(NamedTuple):
    """Bounds on a score loss. Both are infinite if the modified problem is infeasible."""

    low: float
    high: float


@dataclass(frozen=True, slots=True)
class ResultSummary:
    """The claim, score, global bound and durations in `result.json`."""

    claim: ClaimText
    score: float
    bound: float | None
    seconds: Mapping[str, float]
    worker_count: int


class RankedClass(NamedTuple):
    """An equivalence class of the top-k list. `bound` bounds the score at its rank in `scope`."""

    score: float
    bound: float
    graph: EssentialGraph
    scope: Scope


@dataclass(frozen=True, slots=True)
class MarginSummary:
    """The score losses of removing, reversing and adding an edge.

    `addition_losses` lists the absent edges with the smallest losses, and `min_other_addition_loss`
    is a lower bound for all other absent edges.
    """

    removal_losses: Mapping[Pair, LossInterval]
    reversal_losses: Mapping[Pair, LossInterval]
    addition_losses: Sequence[tuple[Edge, LossInterval]]
    min_other_addition_loss: float
    notes: Sequence[str]
    scope: Scope


class PairFrequency(NamedTuple):
    """Fractions of the resamples. `forward` is the arc from `between[0]` to `between[1]`."""

    between: Edge
    adjacent: float
    forward: float
    backward: float
    undirected: float

    def orient_from(self, tail: str) -> PairFrequency:
        if tail == self.between[0]:
            return self
        between = tail, self.between[0]
        return self._replace(between=between, forward=self.backward, backward=self.forward)


@dataclass(frozen=True, slots=True)
class BootstrapSummary:
    """Bootstrap edge frequencies. A pair that is not in `edges` has frequency 0."""

    solved_count: int
    requested_count: int
    threshold: float
    edges: Mapping[Pair, PairFrequency]
    scope: Scope

    def get_frequency(self, tail: str, head: str) -> PairFrequency:
        zero_frequency = PairFrequency((tail, head), 0, 0, 0, 0)
        return self.edges.get(frozenset((tail, head)), zero_frequency).orient_from(tail)


@dataclass(frozen=True, slots=True)
class TableSummary:
    """The table's shape, without cell values. `arities` is None for a continuous column."""

    row_count: int
    arities: Mapping[str, int | None]

    def group_by_arity(self) -> list[tuple[int | None, list[str]]]:
        distinct_arities = sorted(set(self.arities.values()), key=lambda arity: arity or 0)
        return [
            (arity, [name for name, column_arity in self.arities.items() if column_arity == arity])
            for arity in distinct_arities
        ]


@dataclass(frozen=True, slots=True)
class ReportContent:
    """`options` holds the non-default options."""

    graph: EssentialGraph
    summary: ResultSummary
    alternatives: Sequence[RankedClass]
    cliques: Sequence[Sequence[str]]
    notes: Sequence[str]
    title: str = ""
    history: Sequence[ProgressRecord] = ()
    margins: MarginSummary | None = None
    bootstrap: BootstrapSummary | None = None
    table: TableSummary | None = None
    options: Sequence[tuple[str, str]] = ()
