"""The public `evaluate` function."""

from distbn.analysis.evaluation import GraphEvaluator
from distbn.api.options_builder import (
    ClassSource,
    KnowledgeSource,
    ScoreSource,
    build_learn_options,
)
from distbn.formats.graphs.reading import GraphSource
from distbn.options.table_options import TableOptions
from distbn.pipeline.input_source import InputSource, Source
from distbn.results.evaluation import Evaluation


def evaluate(
    source: Source,
    graph: GraphSource,
    *,
    score: ScoreSource = "bic",
    table: TableOptions | None = None,
    graph_class: ClassSource = "dag",
    knowledge: KnowledgeSource = None,
) -> Evaluation:
    """Score a graph on a data table or on local scores, with the same scores as `learn`.

    `graph` is a `Dag`, an `EssentialGraph`, a run directory, a graph file or a bnlearn model
    string. Variables that it omits are isolated. Undirected edges are oriented within its
    equivalence class.
    """
    options = build_learn_options(
        score=score, table=table, graph_class=graph_class, knowledge=knowledge
    )
    return evaluate_input(InputSource(source, options), graph)


def evaluate_input(source: InputSource, graph: GraphSource) -> Evaluation:
    return GraphEvaluator(source.data, source.options, source.name).evaluate_user_graph(graph)
