"""The graph class and knowledge of a run, compiled for the variables of one input."""

import dataclasses
import math
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NoReturn

import numpy as np

from distbn.constraints.conflicts import ConflictAnalyzer
from distbn.constraints.constraint_set import ConstraintSet, InfeasibleError
from distbn.constraints.directions import orient_by_constraints
from distbn.constraints.family_filters import find_legal_families
from distbn.constraints.score_matrix import build_score_matrix, find_asymmetric_pair
from distbn.constraints.statements import (
    Statement,
    build_class_statements,
    build_knowledge_statements,
)
from distbn.errors import InputError
from distbn.exact.forest import find_optimal_forest
from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph
from distbn.learning.feasible_solution import add_dag_families, find_initial_dag
from distbn.model.column_types import ColumnTypes
from distbn.model.constraint import Constraint
from distbn.model.dataset import Dataset
from distbn.model.families import Families, ParentSets
from distbn.model.family_lookup import find_selection
from distbn.model.local_scores import LocalScores
from distbn.model.solution import Solution, create_solution
from distbn.options.learn_options import LearnOptions
from distbn.options.score_definition import ColumnType, ScoreDefinition
from distbn.options.score_registry import resolve_score_label
from distbn.solvers.presolve import presolve_families

if TYPE_CHECKING:
    from distbn.enumeration.enumerator import FamilyEnumerator
    from distbn.model.family_batch import FamilyBatch


class CompiledConstraints:
    """`statements` are those of the class and the knowledge.

    They exclude `--max-parents`, which limits the search space and not the model.
    `column_statements` follow from `column_types`, and `constraint_set` holds both lists.
    """

    def __init__(
        self, options: LearnOptions, variables: tuple[str, ...], column_types: ColumnTypes
    ) -> None:
        self._options, self.variables, self.column_types = options, variables, column_types
        self._parameters = options.parameters
        self.knowledge_statements = build_knowledge_statements(options.knowledge, variables)
        self._class_statements = build_class_statements(options.graph_class, variables)
        self.statements = [*self._class_statements, *self.knowledge_statements]
        self.column_statements = _build_column_statements(
            column_types, variables, options.score.definition
        )
        self.constraint_set = self._build_constraint_set(self.statements)

    @classmethod
    def compile_for_data(
        cls, options: LearnOptions, data: Dataset | LocalScores
    ) -> CompiledConstraints:
        return cls(options, data.variables, ColumnTypes.from_data(data, options))

    @property
    def constraint(self) -> Constraint | None:
        """The solver's constraint, or None if filtering the families enforces every statement."""
        if not self.constraint_set.has_global_constraints:
            return None
        from distbn.constraints.graph_constraint import GraphConstraint

        return GraphConstraint(self.constraint_set, self._parameters.constraints)

    @property
    def option_descriptions(self) -> tuple[str, ...]:
        """The options that restrict the search space, except the name of the class."""
        class_name = self._options.graph_class.name
        descriptions = tuple(
            statement.text for statement in self._class_statements if statement.kind != class_name
        )
        return (*descriptions, "--knowledge") if self.knowledge_statements else descriptions

    @property
    def max_parents(self) -> int | Literal["auto"]:
        """The enumerator's parent limit in the first round.

        For a class without v-structures, `auto` becomes a size, since isolated larger parent sets
        cannot form a clique.
        """
        constraint_set = self.constraint_set
        if (requested_max_parents := self._options.requested_max_parents) is not None:
            return requested_max_parents
        if not constraint_set.is_moral:
            return "auto"
        required_counts = constraint_set.required.sum(axis=1).tolist()
        optional_counts = (constraint_set.allowed & ~constraint_set.required).sum(axis=1).tolist()
        limits = constraint_set.limits.tolist()
        variable_counts = list(zip(optional_counts, required_counts, limits, strict=True))
        family_count, min_size = 0, max(1, *required_counts)
        for size in range(max(limits) + 1):
            family_count += sum(
                math.comb(optional_count, size - required_count)
                for optional_count, required_count, limit in variable_counts
                if required_count <= size <= limit
            )
            if (
                family_count > self._parameters.learning.max_auto_chordal_families
                and size > min_size
            ):
                return size - 1
        return int(max(limits))

    def is_satisfied_by(self, parents: ParentSets) -> bool:
        return self.constraint_set.is_satisfied_by(parents)

    def build_constraint_set_without(self, excluded: Statement) -> ConstraintSet:
        return self._build_constraint_set(
            [statement for statement in self.statements if statement is not excluded]
        )

    def validate_consistency(self, families: Families | None = None) -> None:
        """Raise `InputError` for a conflict that can be detected without a search."""
        self._create_conflict_analyzer(families).validate_consistency()

    def raise_infeasibility_error(self, scores: LocalScores) -> NoReturn:
        """Report the conflict, once no DAG of `scores` can satisfy the statements."""
        self._create_conflict_analyzer(None).raise_conflict_error(
            resolve_score_label(scores.score).is_precomputed
        )

    def presolve_local_scores(self, scores: LocalScores) -> LocalScores:
        """Validate precomputed scores, and keep the legal families that the search needs."""
        self.validate_consistency(scores.families)
        constraint_set, notes = self.constraint_set, scores.notes
        legal_indices = find_legal_families(scores.families, constraint_set)
        families = scores.families.select_families(legal_indices)
        if constraint_set.required.any() or constraint_set.build_parent_rules().protected.any():
            notes += ("If these scores were pruned, a better DAG may satisfy the options too.",)
        return self._presolve_scores(dataclasses.replace(scores, families=families, notes=notes))

    def collect_scores(self, enumerator: FamilyEnumerator) -> LocalScores:
        """Presolve the families scored so far. Truncated scores gain those of a feasible DAG."""
        scores = enumerator.build_local_scores(self._presolve_batch)
        if scores.coverage.is_truncated and (dag := self._find_initial_dag()) is not None:
            score_families = enumerator.scorer_set.compute_finite_scores
            scores = add_dag_families(scores, dag, score_families)
        return self._presolve_scores(scores)

    def find_initial_solution(self, families: Families) -> Solution | None:
        """Return a feasible DAG of `families`, if one can be found with little effort."""
        # With one family per variable, the solver checks the only selection itself.
        if families.family_count == families.variable_count:
            return None
        dag = self._find_initial_dag()
        selection = None if dag is None else find_selection(families, dag)
        return None if selection is None else create_solution(families, selection)

    def orient_known_edges(self, graph: EssentialGraph, dag: Dag) -> EssentialGraph:
        """Add the directions that the knowledge implies. `dag` must satisfy the knowledge."""
        knowledge = ConstraintSet(len(self.variables), self.knowledge_statements)
        return orient_by_constraints(graph, dag, knowledge, self._parameters.constraints)

    def _build_constraint_set(self, statements: list[Statement]) -> ConstraintSet:
        return ConstraintSet(len(self.variables), [*self.column_statements, *statements])

    def _find_initial_dag(self) -> ParentSets | None:
        return find_initial_dag(self.constraint_set, self._parameters.constraints.max_start_effort)

    def _presolve_scores(self, scores: LocalScores) -> LocalScores:
        self._validate_score_equivalence(scores)
        # A certificate must list every single parent, so its solver presolves as a proof step.
        if self._options.certificate and self.constraint_set.has_single_parents:
            return scores
        try:
            families = presolve_families(scores.families, self.constraint_set)
        except InfeasibleError:
            if scores.coverage.is_truncated:
                return scores
            self.raise_infeasibility_error(scores)
        return dataclasses.replace(scores, families=families)

    def _validate_score_equivalence(self, scores: LocalScores) -> None:
        """Check a score of unknown type on all pairs. `LearnOptions` checks a named score."""
        class_name = self._options.graph_class.name
        if class_name == "dag" or resolve_score_label(scores.score).is_score_equivalent is not None:
            return
        if pair := find_asymmetric_pair(build_score_matrix(scores.families)):
            parent, child = (self.variables[variable] for variable in pair)
            raise InputError(
                f"--class {class_name} needs a score-equivalent score, but {parent!r} -> "
                f"{child!r} and its reverse score differently. Use --class dag, or another score."
            )

    def _presolve_batch(self, batch: FamilyBatch) -> FamilyBatch:
        """Solve a forest or tree before its millions of families are sorted into `Families`."""
        options, constraint_set = self._options, self.constraint_set
        if not constraint_set.has_single_parents:
            return batch
        if options.certificate or options.score.definition.is_custom:
            return batch
        # The diagonal holds the scores of the empty parent sets.
        parent = batch.child.copy()
        parent[batch.sizes == 1] = batch.parents
        score_matrix = np.full((len(self.variables),) * 2, -np.inf)
        score_matrix[batch.child, parent] = batch.scores
        with suppress(InfeasibleError):
            if (forest := find_optimal_forest(score_matrix, constraint_set)) is not None:
                selected = np.array([(parents or (v,))[0] for v, parents in enumerate(forest)])
                return batch.select_families(selected[batch.child] == parent)
        return batch

    def _create_conflict_analyzer(self, families: Families | None) -> ConflictAnalyzer:
        statements = [*self.statements, *self.column_statements]
        if (limit := self._options.requested_max_parents) is not None:
            statements.append(Statement("all_parents", limit, f"--max-parents {limit}"))
        return ConflictAnalyzer(
            len(self.variables), statements, families, self._parameters.constraints
        )


def _build_column_statements(
    column_types: ColumnTypes, variables: tuple[str, ...], score: ScoreDefinition
) -> list[Statement]:
    statements = [
        Statement("constant", v, f"{variables[v]!r} is constant, so it gets no edge")
        for v in column_types.constant
    ]
    allows_continuous_parents = score.can_be_parent(ColumnType.CONTINUOUS, ColumnType.CATEGORICAL)
    if column_types.continuous and not allows_continuous_parents:
        is_continuous = np.isin(np.arange(len(variables)), column_types.continuous)
        text = "a categorical variable cannot have a continuous parent (see --discretize)"
        statements.append(Statement("numbers", is_continuous, text))
    return statements
