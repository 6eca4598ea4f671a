"""The public `audit` function."""

from typing import Any

from distbn.api.learn import learn
from distbn.formats.graphs.reading import GraphSource
from distbn.options.analysis_options import Asked
from distbn.pipeline.input_source import Source
from distbn.results.audit import Audit


def audit(source: Source, graph: GraphSource, **options: Any) -> Audit:
    """Compare `graph`, in any form that `evaluate` accepts, with the result of `learn`.

    `options` are the keyword arguments of `learn`.
    """
    answers = learn(source, asked=Asked(audit=graph), **options).answers
    assert answers.audit is not None
    return answers.audit
