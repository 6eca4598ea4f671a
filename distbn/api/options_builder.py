"""Conversion of the public functions' keywords to `LearnOptions`."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any

from distbn.errors import InputError
from distbn.formats.files import FilePath
from distbn.options.analysis_options import Asked
from distbn.options.graph_class import ClassName, GraphClass
from distbn.options.knowledge import Knowledge
from distbn.options.learn_options import LearnOptions
from distbn.options.score_spec import ScoreFunction, ScoreSpec
from distbn.options.table_options import TableOptions

type ScoreSource = str | ScoreFunction | ScoreSpec
type ClassSource = ClassName | GraphClass
type KnowledgeSource = Knowledge | Mapping[str, Any] | FilePath | None


def build_learn_options(*, top: int = 1, asked: Asked | None = None, **values: Any) -> LearnOptions:
    """`values` are fields of `LearnOptions`, in any form that `learn` accepts.

    Omitted fields have their defaults. Files are read now, so that a run no longer depends on them.
    """
    for name, convert in _CONVERTERS.items():
        if name in values:
            values[name] = convert(values[name])
    analyses = asked or Asked()
    if top != 1:
        analyses = dataclasses.replace(analyses, top=top)
    return LearnOptions(analyses=_read_audit_graph(analyses), **values)


def _read_audit_graph(analyses: Asked) -> Asked:
    if analyses.audit is None:
        return analyses
    from distbn.formats.graphs import reading

    graph = reading.read_mixed_graph(analyses.audit)
    # This rejects a graph that has no consistent DAG.
    reading.find_consistent_extension(graph, reading.describe_source(analyses.audit))
    return dataclasses.replace(analyses, audit=graph)


def _read_graph_class(source: ClassSource) -> GraphClass:
    graph_class = source if isinstance(source, GraphClass) else GraphClass(source)
    if graph_class.within is None or isinstance(graph_class.within, tuple):
        return graph_class
    from distbn.formats.graphs.reading import read_mixed_graph

    graph = read_mixed_graph(graph_class.within)
    return dataclasses.replace(graph_class, within=(*graph.directed, *graph.undirected))


def _read_knowledge(source: KnowledgeSource) -> Knowledge:
    if isinstance(source, Knowledge):
        return source
    if source is None or isinstance(source, Mapping):
        return Knowledge.from_mapping(source or {})
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"knowledge has type {type(source).__name__}. Give a Knowledge, a dict or a path."
        )
    from distbn.formats.knowledge import read_knowledge

    return read_knowledge(source)


_CONVERTERS: dict[str, Callable[[Any], object]] = {
    "table": lambda table: table or TableOptions(),
    "score": lambda score: score if isinstance(score, ScoreSpec) else ScoreSpec(score),
    "graph_class": _read_graph_class,
    "knowledge": _read_knowledge,
}
