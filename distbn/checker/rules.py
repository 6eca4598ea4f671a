"""The checker's independent compilation of a graph class and knowledge from their statements."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

import numpy as np

from distbn.checker.errors import InvalidCertificateError
from distbn.model.families import ParentSets
from distbn.model.parent_rules import ParentRules


class GraphRules:
    """A statement is a kind and a value that refers to variables by index.

    `allowed` and `required` are indexed `[child, parent]`, and `pairs` maps a kind to its
    (from, to) pairs.
    """

    def __init__(self, variable_count: int, statements: Iterable[tuple[str, Any]] = ()) -> None:
        self.variable_count = variable_count
        self.allowed = ~np.eye(variable_count, dtype=np.bool_)
        self.required = np.zeros_like(self.allowed)
        self.max_parents = np.full(variable_count, variable_count - 1)
        self.pairs: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self.graph_class, self.max_degree = "dag", variable_count - 1
        self._isolated = np.zeros(variable_count, np.bool_)
        for kind, value in statements:
            self._add_statement(kind, value)
        # A constant column is isolated, even in a tree, unless it has a required arc.
        self.allowed &= self.required | ~(self._isolated[:, None] | self._isolated)
        self._isolated &= ~(self.required | self.required.T).any(axis=0)
        self.max_parents = np.minimum(self.max_parents, self.allowed.sum(axis=1))
        self._required_parents = [np.flatnonzero(row).tolist() for row in self.required]

    def _add_statement(self, kind: str, value: Any) -> None:
        match kind, value:
            case "required", (start, end):
                self.required[end, start], self.allowed[start, end] = True, False
            case "forbidden", (start, end):
                self.allowed[end, start] = False
            case "non_adjacent", (first, second):
                self.allowed[first, second] = self.allowed[second, first] = False
            case "adjacent", (first, second):
                self.pairs[kind] |= {(first, second), (second, first)}
            case "ancestors", (start, end):
                self.pairs[kind].add((start, end))
                self.allowed[start, end] = False
            case "non_ancestors", (start, end):
                self.pairs[kind].add((start, end))
                self.allowed[end, start] = False
            case "tiers", tiers:
                for lower_tier, higher_tier in combinations(tiers, 2):
                    self.allowed[np.ix_(lower_tier, higher_tier)] = False
            case "numbers", is_continuous:
                self.allowed[np.ix_(~is_continuous, is_continuous)] = False
            case "constant", variable:
                self._isolated[variable] = True
            case "within", edges:
                inside = np.zeros_like(self.allowed)
                for first, second in edges:
                    inside[first, second] = inside[second, first] = True
                self.allowed &= inside
            case "max_parents", (child, limit):
                self.max_parents[child] = min(int(self.max_parents[child]), limit)
            case "all_parents", limit:
                self.max_parents = self.max_parents.clip(max=min(limit, self.variable_count))
            case "max_degree", degree:
                self.max_degree = min(self.max_degree, degree)
                self._add_statement("all_parents", degree)
            case "chordal" | "forest" | "tree", _:
                self.graph_class = kind
                self._add_statement("all_parents", self.variable_count if kind == "chordal" else 1)
            case _:
                raise InvalidCertificateError(f"A statement has the unknown kind {kind!r}.")

    @property
    def max_roots(self) -> int:
        return 1 + int(self._isolated.sum()) if self.graph_class == "tree" else self.variable_count

    @property
    def is_class_arc_dependent(self) -> bool:
        """Whether removing an arc can take a graph out of the graph class."""
        is_moral = self.graph_class == "chordal" and bool(self.max_parents.max() > 1)
        return is_moral or self.graph_class == "tree"

    def build_parent_rules(self) -> ParentRules:
        """An arc is `protected` if removing it from a feasible DAG can make the DAG infeasible."""
        protected = np.full_like(self.allowed, self.is_class_arc_dependent)
        for first, second in self.pairs["adjacent"]:
            protected[first, second] = True
        all_variables = np.arange(self.variable_count)
        for start, end in self.pairs["ancestors"]:
            protected |= np.outer(all_variables != start, all_variables != end)
        return ParentRules(self.allowed, self.required, protected & self.allowed, self.max_parents)

    def is_family_allowed(self, child: int, parents: tuple[int, ...]) -> bool:
        """Return False only if no feasible DAG has this family."""
        allowed = self.allowed
        can_be_adjacent = (allowed[a, b] or allowed[b, a] for a, b in combinations(parents, 2))
        return (
            len(parents) <= self.max_parents[child]
            and all(allowed[child, parent] for parent in parents)
            and all(parent in parents for parent in self._required_parents[child])
            and (self.graph_class == "dag" or all(can_be_adjacent))
        )

    def is_satisfied_by(self, parents: ParentSets) -> bool:
        return self.find_violation(parents) is None

    def find_violation(self, parents: ParentSets) -> str | None:
        """Describe the first constraint that the graph violates, or return None."""
        arcs = {
            (parent, child)
            for child, child_parents in enumerate(parents)
            for parent in child_parents
        }
        edges = arcs | {(child, parent) for parent, child in arcs}
        try:
            ancestor_masks = _compute_ancestor_masks(parents)
        except CycleError:
            return "has a cycle"
        paths = {
            (start, end)
            for start, end in self.pairs["ancestors"] | self.pairs["non_ancestors"]
            if ancestor_masks[end] >> start & 1
        }
        parent_pairs = (pair for members in parents for pair in combinations(members, 2))
        root_count = sum(not members for members in parents)
        conditions = {
            "has an arc that is not allowed": all(self.allowed[c, p] for p, c in arcs),
            "lacks a required arc": {*map(tuple, np.argwhere(self.required.T).tolist())} <= arcs,
            "has too many parents": (np.array([*map(len, parents)]) <= self.max_parents).all(),
            "lacks a required adjacency": self.pairs["adjacent"] <= edges,
            "lacks a required path": self.pairs["ancestors"] <= paths,
            "has a forbidden path": not self.pairs["non_ancestors"] & paths,
            "has too many neighbours": all(
                degree <= self.max_degree for degree in Counter(v for v, _ in edges).values()
            ),
            "has a v-structure": self.graph_class == "dag" or edges.issuperset(parent_pairs),
            "is not connected": root_count <= self.max_roots,
        }
        return next((violation for violation, is_met in conditions.items() if not is_met), None)


def _compute_ancestor_masks(parents: ParentSets) -> dict[int, int]:
    """Return each variable's ancestors as a bit mask. Raise CycleError on a cycle."""
    ancestor_masks: dict[int, int] = {}
    for variable in TopologicalSorter(dict(enumerate(parents))).static_order():
        ancestor_masks[variable] = 0
        for parent in parents[variable]:
            ancestor_masks[variable] |= ancestor_masks[parent] | 1 << parent
    return ancestor_masks
