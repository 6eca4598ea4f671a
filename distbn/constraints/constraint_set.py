"""Statements compiled into the matrices and lists that the algorithms use."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from distbn.constraints.statements import Statement
from distbn.graphs.dag import find_ancestors
from distbn.model.families import ParentSets
from distbn.model.parent_rules import ParentRules

type Pair = tuple[int, int]


class InfeasibleError(Exception):
    """No DAG of the available families satisfies the constraints."""


class ConstraintSet:
    """`allowed`, `required` and `limits` constrain single parent sets, as in `ParentRules`.

    The other attributes are global constraints. `is_moral` forbids v-structures. `is_connected`
    requires a spanning tree of all variables except the `isolated` ones, which can have no edge.
    """

    def __init__(self, variable_count: int, statements: Iterable[Statement]) -> None:
        unconstrained = ParentRules.create_unrestricted(variable_count)
        self.variable_count = variable_count
        self.allowed = unconstrained.allowed
        self.required = unconstrained.required
        self.limits = unconstrained.limits
        self.adjacent: list[Pair] = []
        self.ancestors: list[Pair] = []
        self.non_ancestors: list[Pair] = []
        self.max_degree = variable_count - 1
        self.is_moral = self.is_connected = False
        self.isolated = np.zeros(variable_count, np.bool_)
        for statement in statements:
            self._add_statement(statement)
        self.allowed &= self.required | ~(self.isolated[:, None] | self.isolated)
        self.isolated &= ~(self.required.any(axis=0) | self.required.any(axis=1))
        np.minimum(self.limits, self.allowed.sum(axis=1), out=self.limits)
        self.is_moral &= not self.has_single_parents

    def _add_statement(self, statement: Statement) -> None:
        match statement.kind, statement.value:
            case "required", (parent, child):
                self.required[child, parent] = True
                self.allowed[parent, child] = False
            case "forbidden", (parent, child):
                self.allowed[child, parent] = False
            case "adjacent", pair:
                self.adjacent.append(pair)
            case "non_adjacent", (first, second):
                self.allowed[first, second] = self.allowed[second, first] = False
            case "ancestors", (start, end):
                self.ancestors.append((start, end))
                self.allowed[start, end] = False
            case "non_ancestors", (start, end):
                self.non_ancestors.append((start, end))
                self.allowed[end, start] = False
            case "tiers", tiers:
                rank = np.full(self.variable_count, np.nan)
                for tier_index, members in enumerate(tiers):
                    rank[list(members)] = tier_index
                self.allowed &= ~(rank[:, None] < rank)
            case "numbers", is_continuous:
                self.allowed &= is_continuous[:, None] | ~is_continuous
            case "constant", variable:
                self.isolated[variable] = True
            case "within", edges:
                inside = np.zeros_like(self.allowed)
                inside[tuple(np.array(edges, np.int64).reshape(-1, 2).T)] = True
                self.allowed &= inside | inside.T
            case "max_parents", (child, limit):
                self.limits[child] = min(int(self.limits[child]), limit)
            case "all_parents", limit:
                self._limit_all_parents(limit)
            case "max_degree", degree:
                self.max_degree = min(self.max_degree, degree)
                self._limit_all_parents(degree)
            case "chordal", _:
                self.is_moral = True
            case "forest" | "tree", _:
                self.is_connected = statement.kind == "tree"
                self._limit_all_parents(1)
            case _:
                raise ValueError(f"Unknown statement kind or value: {statement!r}.")

    def _limit_all_parents(self, limit: int) -> None:
        np.minimum(self.limits, min(limit, self.variable_count), out=self.limits)

    @property
    def has_single_parents(self) -> bool:
        return bool(self.limits.max() <= 1)

    @property
    def max_roots(self) -> int:
        return 1 + int(self.isolated.sum()) if self.is_connected else self.variable_count

    @property
    def has_degree_limit(self) -> bool:
        return self.max_degree < self.variable_count - 1

    @property
    def has_global_constraints(self) -> bool:
        pairs = self.adjacent or self.ancestors or self.non_ancestors
        return bool(pairs or self.is_moral or self.is_connected or self.has_degree_limit)

    def build_parent_rules(self) -> ParentRules:
        """Mark as `protected` every arc whose removal can violate a constraint."""
        protected = np.full_like(self.allowed, self.is_moral or self.is_connected)
        for first, second in self.adjacent:
            protected[first, second] = protected[second, first] = True
        all_variables = np.arange(self.variable_count)
        for start, end in self.ancestors:
            protected |= np.outer(all_variables != start, all_variables != end)
        return ParentRules(self.allowed, self.required, protected & self.allowed, self.limits)

    def is_satisfied_by(self, parents: ParentSets) -> bool:
        arcs = np.zeros_like(self.allowed)
        for child, child_parents in enumerate(parents):
            arcs[child, list(child_parents)] = True
        violations = (arcs & ~self.allowed) | (self.required & ~arcs)
        is_locally_satisfied = not violations.any() and bool(
            (arcs.sum(axis=1) <= self.limits).all()
        )
        return is_locally_satisfied and self.is_globally_satisfied_by(parents)

    def is_globally_satisfied_by(self, parents: ParentSets) -> bool:
        def is_adjacent(first: int, second: int) -> bool:
            return first in parents[second] or second in parents[first]

        if sum(not child_parents for child_parents in parents) > self.max_roots:
            return False
        if self.has_degree_limit:
            endpoints = [
                end
                for child, child_parents in enumerate(parents)
                for p in child_parents
                for end in (child, p)
            ]
            if endpoints and np.bincount(endpoints).max() > self.max_degree:
                return False
        if self.is_moral and not all(
            is_adjacent(*pair_of_parents)
            for child_parents in parents
            for pair_of_parents in combinations(child_parents, 2)
        ):
            return False
        return (
            all(is_adjacent(*pair) for pair in self.adjacent)
            and all(start in find_ancestors(end, parents) for start, end in self.ancestors)
            and not any(start in find_ancestors(end, parents) for start, end in self.non_ancestors)
        )
