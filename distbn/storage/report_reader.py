"""The content of a report, decoded from the files of a run directory."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.files import read_text
from distbn.formats.json_text import parse_json, parse_name_list
from distbn.formats.report.content import (
    BootstrapSummary,
    LossInterval,
    MarginSummary,
    PairFrequency,
    RankedClass,
    ReportContent,
    ResultSummary,
    TableSummary,
)
from distbn.graphs.dag import Edge
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import EdgeType
from distbn.graphs.variable_index import VariableIndex
from distbn.model.scope import Scope
from distbn.model.table_shape import TableShape
from distbn.options.learn_options import LearnOptions
from distbn.results.claim_text import ClaimText
from distbn.results.result import FORMAT_VERSION, ResultStatus, SearchSpace
from distbn.results.run_status import ProgressRecord
from distbn.storage.file_names import BOOTSTRAP_FILE, MARGINS_FILE, RESULT_FILE
from distbn.storage.manifest import read_manifest
from distbn.storage.migration import JsonObject, create_local_migration
from distbn.storage.options_codec import encode_learn_options
from distbn.storage.status_reader import read_run_status


def read_report(run_directory: Path) -> ReportContent:
    manifest = read_manifest(run_directory)
    if not (path := run_directory / RESULT_FILE).exists():
        raise InputError(
            f"{run_directory}: the run has no result yet. "
            "Wait for it, or finish it with `distbn resume`."
        )
    result, report = _read_json_file(path, lambda stored: (stored, _decode_result(stored)))
    graph, notes = report.graph, list(report.notes)
    margins, bootstrap = None, None
    if (path := run_directory / MARGINS_FILE).exists():
        margins = _read_json_file(path, partial(_decode_margins, result, graph))
        if margins is None:
            notes.append(f"{MARGINS_FILE} is for a previous DAG. Run `distbn margins` again.")
    if (path := run_directory / BOOTSTRAP_FILE).exists():
        bootstrap = _read_json_file(path, partial(_decode_bootstrap, graph))
    history = _read_history(run_directory)
    if history is None:
        notes.append("The run continued after this result was written, so no progress is shown.")
    input_paths = manifest.input_paths
    return replace(
        report,
        title=(input_paths[0] if input_paths else run_directory.resolve()).name,
        history=history or (),
        margins=margins,
        bootstrap=bootstrap,
        options=[*_list_nondefault_options(manifest.options)],
        notes=notes,
    )


def _read_json_file[Value](path: Path, decode: Callable[[JsonObject], Value]) -> Value:
    text = read_text(path)
    with add_error_location(path):
        stored = parse_json(text)
        try:
            stored = create_local_migration(path.parent).migrate_json(path.name, stored)
            if stored["format_version"] == FORMAT_VERSION:
                return decode(stored)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(
                f"the file is corrupt ({type(error).__name__}: {error}). "
                "Restore it from a copy, or repeat the command that wrote it."
            ) from None
        raise InputError(
            f"the file has format version {stored['format_version']!r}, not 1 or {FORMAT_VERSION}. "
            "Use the distbn version that wrote it."
        )


def _decode_result(stored: JsonObject) -> ReportContent:
    variable_index = VariableIndex(parse_name_list(stored["variables"], "variables"))
    if stored["status"] not in get_args(ResultStatus):
        raise ValueError(f"unknown status {stored['status']!r}")
    score = _decode_number(stored["score"])
    bound = None if stored["bound"] is None else _decode_number(stored["bound"])
    if bound is None and stored["status"] in ("optimal", "gap_reached"):
        raise ValueError(f"the status is {stored['status']!r}, but the bound is null")
    claim = ClaimText(
        status=stored["status"],
        gap=None if bound is None else bound - score,
        network_proved=stored["network_proved"] is True,
        search_space=_decode_search_space(stored["search_space"]),
        requested_max_parents=_decode_limit(stored["requested_max_parents"]),
        is_precomputed=stored["table"] is None,
    )
    summary = ResultSummary(
        claim,
        score,
        bound,
        {
            phase: _decode_number(stored["seconds"][phase])
            for phase in ("scoring", "search", "total")
        },
        len(stored["workers"]),
    )
    alternatives = [
        RankedClass(
            _decode_number(alternative["score"]),
            _decode_number(alternative["bound"]),
            _decode_graph(variable_index, alternative),
            Scope(alternative["scope"]),
        )
        for alternative in stored.get("alternatives", ())
    ]
    cliques = [parse_name_list(clique, "cliques") for clique in stored.get("cliques", ())]
    for clique in cliques:
        variable_index.resolve_set(clique)
    notes = parse_name_list(stored["notes"], "notes")
    table = stored["table"] and TableSummary(*TableShape.from_json(stored["table"]))
    if table and list(table.arities) != list(variable_index):
        raise ValueError("the table's columns are not the variables")
    return ReportContent(
        _decode_graph(variable_index, stored), summary, alternatives, cliques, notes, table=table
    )


def _decode_search_space(stored: JsonObject) -> SearchSpace:
    return SearchSpace(
        score=str(stored["score"]),
        graph_class=str(stored["class"]),
        max_parents=_decode_limit(stored["max_parents"]),
        larger_sets=int(stored["larger_sets"]),
        parent_sets=int(stored["parent_sets"]),
        restricted_by=parse_name_list(stored.get("restricted_by", []), "restricted_by"),
        bound=_decode_number(stored["bound"]),
        gap=_decode_number(stored["gap"]),
    )


def _decode_limit(stored: int | None) -> int | None:
    return None if stored is None else int(stored)


def _read_history(run_directory: Path) -> tuple[ProgressRecord, ...] | None:
    """Return None if the log is newer than the result: its search space may then differ."""
    status = read_run_status(run_directory)
    if status.status is None:
        return None
    records = [
        record
        for record in status.history
        if all(value is None or math.isfinite(value) for value in record)
    ]
    # The time spent on analyses after the proof would only flatten the chart.
    end_indices = (i + 1 for i, record in enumerate(records) if record.gap == 0)
    return tuple(records[: next(end_indices, None)])


def _decode_graph(variable_index: VariableIndex, stored: JsonObject) -> EssentialGraph:
    edges = stored["essential_graph"]
    by_type = (
        tuple(_decode_edge(variable_index, names) for names in edges[kind]) for kind in EdgeType
    )
    return EssentialGraph(tuple(variable_index), *by_type)


def _decode_edge(variable_index: VariableIndex, names: list[str]) -> Edge:
    tail, head = names
    variable_index.resolve_set(names)
    return tail, head


def _decode_margins(
    result: JsonObject, graph: EssentialGraph, stored: JsonObject
) -> MarginSummary | None:
    """Return None if `stored` was computed for another DAG than that of `result`."""
    if any(stored[key] != result[key] for key in ("score", "parents")):
        return None
    variable_index = VariableIndex(graph.variables)
    by_pair = {frozenset(edge["between"]): edge for edge in stored["edges"]}
    graph_edges = {pair: by_pair[pair] for pair in (frozenset(edge[:2]) for edge in graph.edges())}
    return MarginSummary(
        {pair: _decode_loss(edge["adjacency_interval"]) for pair, edge in graph_edges.items()},
        {
            pair: _decode_loss(interval)
            for pair, edge in graph_edges.items()
            if (interval := edge["reversal_interval"])
        },
        [
            (_decode_edge(variable_index, edge["between"]), _decode_loss(edge["addition_interval"]))
            for edge in stored["absent"]
        ],
        _decode_unbounded_number(stored["others_at_least"]),
        parse_name_list(stored["notes"], "notes"),
        Scope(stored["scope"]),
    )


def _decode_bootstrap(graph: EssentialGraph, stored: JsonObject) -> BootstrapSummary | None:
    variable_index = VariableIndex(graph.variables)
    frequency_keys = ("frequency", "forward", "backward", "undirected")
    edges = {
        frozenset(edge["between"]): PairFrequency(
            _decode_edge(variable_index, edge["between"]),
            *(_decode_number(edge[key]) for key in frequency_keys),
        )
        for edge in stored["edges"]
    }
    solved, requested = int(stored["solved"]), int(stored["requested"])
    threshold, scope = _decode_number(stored["threshold"]), Scope(stored["scope"])
    return BootstrapSummary(solved, requested, threshold, edges, scope) if solved else None


def _decode_loss(interval: list[float | None]) -> LossInterval:
    return LossInterval(*map(_decode_unbounded_number, interval))


def _decode_unbounded_number(stored: float | None) -> float:
    return math.inf if stored is None else _decode_number(stored)


def _decode_number(stored: float) -> float:
    if not math.isfinite(stored):
        raise ValueError(f"{stored} is not a finite number")
    return float(stored)


def _list_nondefault_options(options: LearnOptions) -> Iterator[tuple[str, str]]:
    actual, defaults = _flatten_options(options), _flatten_options(LearnOptions())
    for name, value in actual.items():
        if value != defaults.get(name):
            yield name.replace("_", " "), _format_option_value(value)


def _flatten_options(options: LearnOptions) -> JsonObject:
    values = encode_learn_options(options)
    values.pop("asked", None)
    values |= values.pop("table") | values.pop("class")
    values["class"] = values.pop("name")
    knowledge = values.pop("knowledge")
    return values | {f"knowledge: {kind}": statements for kind, statements in knowledge.items()}


def _format_option_value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {item}" for name, item in value.items())
    if not isinstance(value, list | tuple):
        return str(value)
    return ", ".join(f"({_format_option_value(v)})" if isinstance(v, tuple) else v for v in value)
