"""Terminal output of the top classes, audits, margins and bootstrap frequencies."""

import math
from collections.abc import Iterator, Sequence

from distbn.cli.views.summary import format_edge
from distbn.cli.views.table import format_table
from distbn.cli.views.text import escape_unprintable, format_name, format_score
from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.model.scope import Scope
from distbn.results.alternatives import Alternatives
from distbn.results.answers import Answers
from distbn.results.audit import Audit
from distbn.results.bootstrap import Bootstrap
from distbn.results.claim_text import STOP_MESSAGES, format_scope
from distbn.results.constraint_costs import ConstraintCosts
from distbn.results.interval import Interval
from distbn.results.margins import Margins
from distbn.text import format_count, format_list

_MAX_TABLE_ROWS = 60
_MAX_LISTED_CLASSES = 20
_MAX_LISTED_DIFFERENCES = 6


def format_analysis_sections(analyses: Answers) -> Iterator[Iterator[str]]:
    if analyses.alternatives:
        yield _format_alternatives(analyses.alternatives)
    if analyses.audit:
        yield _format_audit(analyses.audit)
    if analyses.margins:
        yield format_margins(analyses.margins)
    if analyses.bootstrap:
        yield _format_frequencies(analyses.bootstrap)


def format_margins(margins: Margins) -> Iterator[str]:
    yield "Score loss of the best network without each edge, smallest first"
    rows = [
        (
            _format_interval(edge.adjacency),
            _format_interval(edge.reversal),
            format_edge(*edge.between, edge.type),
        )
        for edge in margins.edges
    ]
    yield from _format_value_table(("not adjacent", "reversed", "edge"), rows)
    if margins.absent:
        yield ""
        yield "Score loss of the best network with each absent edge, smallest first"
        absent = [
            (_format_interval(edge.addition), format_edge(*edge.between)) for edge in margins.absent
        ]
        yield from _format_value_table(("adjacent", "edge"), absent)
    yield format_scope("These margins", margins.scope)
    if margins.status != "complete":
        yield f"{STOP_MESSAGES[margins.status]}: each interval contains the true margin."


def _format_audit(audit: Audit) -> Iterator[str]:
    user_graph = audit.user_graph
    yield f"Your graph against {'the optimum' if audit.gap.is_exact else 'the best network found'}"
    yield f"  yours   {format_score(user_graph.score)} ({user_graph.score_name}; larger is better)"
    yield f"  best    {format_score(audit.best.score)}"
    yield f"  gap     {_format_interval(audit.gap)}"
    if audit.scope is Scope.SEARCH_SPACE:
        gap = _format_interval(audit.search_space_gap)
        yield f"          {gap} in the search space; larger parent sets are not ruled out"
    if audit.shortfalls:
        yield ""
        yield from _format_shortfalls(audit)
        yield ""
        yield from _format_edits(audit)
    if audit.constraint_costs:
        yield ""
        yield from _format_constraint_costs(audit.constraint_costs)
    if audit.status != "complete":
        yield f"{STOP_MESSAGES[audit.status]}: each interval contains the true value."


def _format_shortfalls(audit: Audit) -> list[str]:
    rows = []
    for name, shortfall in audit.shortfalls.items():
        user_parents = _format_name_list(audit.user_graph.dag.parents_by_name[name])
        best_parents = _format_name_list(audit.best.dag.parents_by_name[name])
        description = f"{format_name(name)}: {user_parents}; best: {best_parents}"
        rows.append((format_score(shortfall), description))
    return _format_value_table(("shortfall", "variable and its parents"), rows)


def _format_edits(audit: Audit) -> list[str]:
    rows = [
        (
            "only jointly" if edit.gain is None else format_score(edit.gain),
            f"{edit.action} {format_edge(*edit.arc, EdgeType.DIRECTED)}",
        )
        for edit in audit.edits
    ]
    return _format_value_table(("individual gain", "edit"), rows)


def _format_constraint_costs(costs: ConstraintCosts) -> list[str]:
    rows = []
    for statement in costs.statements:
        suffix = "" if statement.is_satisfied else " (violated by your graph)"
        rows.append((_format_interval(statement.cost), escape_unprintable(statement.text) + suffix))
    rows.append((_format_interval(costs.total), "all constraints"))
    table = _format_value_table(("cost", "constraint"), rows)
    return [*table, format_scope("These costs", costs.scope)]


def _format_alternatives(alternatives: Alternatives) -> Iterator[str]:
    first, shared_graph = alternatives.classes[0], alternatives.shared_edges
    yield "The best equivalence classes, and how each differs from the first"
    rows = []
    for alternative in alternatives.classes:
        loss = Interval(first.score - alternative.bound, first.score - alternative.score)
        changes = _format_differences(first.essential_graph, alternative.essential_graph)
        rows.append(
            (
                format_score(alternative.score),
                _format_interval(loss),
                format_list(changes, _MAX_LISTED_DIFFERENCES),
            )
        )
    yield from _format_value_table(("score", "loss", "difference"), rows, _MAX_LISTED_CLASSES)
    edges = format_count(len(shared_graph.directed) + len(shared_graph.undirected), "edge")
    yield f"They all share {edges}, {len(shared_graph.directed):,} of them with the same direction."
    yield format_scope("These ranks", alternatives.scope)


def _format_differences(first: MixedGraph, other: MixedGraph) -> Iterator[str]:
    old, new = (
        {frozenset(edge[:2]): format_edge(*edge) for edge in graph.edges()}
        for graph in (first, other)
    )
    yield from (f"without {edge}" for pair, edge in old.items() if pair not in new)
    yield from (f"with {edge}" for pair, edge in new.items() if pair not in old)
    yield from (edge for pair, edge in new.items() if old.get(pair, edge) != edge)


def _format_frequencies(bootstrap: Bootstrap) -> Iterator[str]:
    solved_count, consensus = len(bootstrap.solved), bootstrap.consensus
    total_suffix = (
        ""
        if solved_count == bootstrap.options.resamples
        else f" of {bootstrap.options.resamples:,}"
    )
    yield f"Edges in the optima of {solved_count:,}{total_suffix} resamples (* in the consensus)"
    consensus_labels = {
        frozenset(edge[:2]): f"* {format_edge(*edge)}" for edge in consensus.edges()
    }
    rows = [
        (
            *(f"{x:.0%}" for x in (edge.frequency, edge.forward, edge.backward, edge.undirected)),
            consensus_labels.get(frozenset(edge.between)) or f"  {format_edge(*edge.between)}",
        )
        for edge in bootstrap.edges
    ]
    yield from _format_value_table(
        ("adjacent", "forward", "backward", "undirected", "  edge"), rows
    )
    if solved_count:
        yield format_scope("These optima", bootstrap.scope)


def _format_value_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], max_rows: int = _MAX_TABLE_ROWS
) -> list[str]:
    """All columns but the last are numeric, and aligned to the right."""
    return format_table([header, *rows], ">" * (len(header) - 1) + "<", 1 + max_rows)


def _format_interval(interval: Interval | None) -> str:
    if interval is None:
        return ""
    if interval.low == math.inf:
        return "infeasible"
    if interval.high == math.inf:
        return f"{format_score(interval.low)} or more"
    return " to ".join(dict.fromkeys(map(format_score, interval)))


def _format_name_list(names: Sequence[str]) -> str:
    return ", ".join(map(format_name, names)) or "none"
