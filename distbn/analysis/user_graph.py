"""Reads the user's graph, and checks it against the graph class and the knowledge."""

from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.directions import find_feasible_extension
from distbn.constraints.statements import Statement
from distbn.formats.graphs.reading import (
    GraphSource,
    describe_source,
    find_consistent_extension,
    read_mixed_graph,
)
from distbn.graphs.dag import Dag
from distbn.graphs.essential import essential_graph, orient_by_knowledge
from distbn.learning.compiled_constraints import CompiledConstraints
from distbn.model.families import ParentSets
from distbn.options.parameters.constraints import ConstraintParameters


def read_user_graph(
    source: GraphSource, constraints: CompiledConstraints, parameters: ConstraintParameters
) -> tuple[Dag, tuple[str, ...]]:
    """Return a DAG of the graph, and the texts of the statements that it violates.

    Undirected edges are oriented to satisfy the knowledge, if that is possible.
    """
    graph = read_mixed_graph(source, constraints.variables)
    dag = find_consistent_extension(graph, describe_source(source))
    violations = _find_violations(constraints, dag.parents)
    if violations and graph.undirected:
        knowledge = ConstraintSet(len(constraints.variables), constraints.knowledge_statements)
        fixed_arcs = (*graph.directed, *graph.oriented_by_knowledge)
        pdag = orient_by_knowledge(essential_graph(dag), fixed_arcs)
        dag = find_feasible_extension(pdag, knowledge, parameters) or dag
        violations = _find_violations(constraints, dag.parents)
    return dag, tuple(violations)


def _find_violations(constraints: CompiledConstraints, parents: ParentSets) -> list[str]:
    # A constant column that the DAG leaves isolated is exempt from statements such as connectivity.
    isolation_statements = [
        statement
        for statement in constraints.column_statements
        if statement.kind == "constant"
        and not parents[statement.value]
        and not any(statement.value in parent_set for parent_set in parents)
    ]

    def bisect_statements(statements: list[Statement]) -> list[str]:
        """Test a list at once, since most statements are satisfied."""
        if ConstraintSet(len(parents), [*isolation_statements, *statements]).is_satisfied_by(
            parents
        ):
            return []
        if len(statements) == 1:
            return [statements[0].text]
        middle = len(statements) // 2
        return bisect_statements(statements[:middle]) + bisect_statements(statements[middle:])

    return bisect_statements(constraints.statements) if constraints.statements else []
