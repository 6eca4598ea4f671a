"""Computes the score gained by removing each knowledge statement."""

import dataclasses
import math
from collections.abc import Collection
from functools import partial

from distbn.analysis.analysis_problem import AnalysisProblem
from distbn.analysis.solves.constraint_relaxation import (
    ConstraintRelaxationBatch,
    merge_parent_rules,
)
from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.shared_relaxation import exceeds_score
from distbn.learning.compiled_constraints import CompiledConstraints
from distbn.options.knowledge import Knowledge
from distbn.results.constraint_costs import ConstraintCost, ConstraintCosts
from distbn.results.interval import Interval


def compute_constraint_costs(
    problem: AnalysisProblem, violations: Collection[str]
) -> ConstraintCosts:
    """`violations` are the texts of the statements that the user's graph violates."""
    learner, constraints = problem.learner, problem.learner.constraints
    assert constraints is not None
    statements = constraints.knowledge_statements
    class_constraints = CompiledConstraints(
        dataclasses.replace(learner.options, knowledge=Knowledge()),
        constraints.variables,
        constraints.column_types,
    )
    without_all = [lambda: class_constraints.constraint_set]
    without_each = [
        partial(constraints.build_constraint_set_without, statement) for statement in statements
    ]
    # Before it is solved, a cost is only known to be nonnegative.
    total_cost = Interval(0.0, math.inf)
    costs = [total_cost] * len(statements)
    rules = merge_parent_rules([*without_all, *without_each])
    if problem.add_families(rules, class_constraints.max_parents):
        problem.constraint = class_constraints.constraint
        # The learner's bound does not hold without the knowledge.
        batch_input = problem.build_batch_input()._replace(upper_bound=math.inf)
        total_batch = ConstraintRelaxationBatch(batch_input, without_all)
        problem.run_batch(total_batch, "constraint costs")
        [total_solve] = total_batch.solves
        batch_input = problem.build_batch_input()._replace(upper_bound=total_solve.bound)
        statement_batch = ConstraintRelaxationBatch(batch_input, without_each)
        problem.run_batch(statement_batch, "constraint costs")
        total_cost = _compute_gain(problem, total_solve)
        costs = [_compute_gain(problem, solve) for solve in statement_batch.solves]
    statement_costs = [
        ConstraintCost(statement.text, cost, statement.text not in violations)
        for statement, cost in zip(statements, costs, strict=True)
    ]
    statement_costs.sort(key=lambda statement: statement.cost, reverse=True)
    return ConstraintCosts(problem.scope, tuple(statement_costs), total_cost, problem.notes)


def _compute_gain(problem: AnalysisProblem, solve: RestrictedSolve) -> Interval:
    if not exceeds_score(solve.bound, problem.score):
        return Interval(0.0, 0.0)
    max_gain = (solve.score if solve.is_solved else solve.bound) - problem.score
    return Interval(max(0.0, solve.score - problem.upper_bound), max_gain)
