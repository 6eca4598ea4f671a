"""The public `bootstrap` function."""

from typing import Any

from distbn.api.learn import learn
from distbn.options.analysis_options import DEFAULT_CONSENSUS_THRESHOLD, Asked
from distbn.pipeline.input_source import Source
from distbn.results.bootstrap import Bootstrap


def bootstrap(
    table: Source,
    /,
    resamples: int = 100,
    *,
    threshold: float = DEFAULT_CONSENSUS_THRESHOLD,
    **options: Any,
) -> Bootstrap:
    """Learn from `table` and from `resamples` resamples of its rows, and count the edges.

    The consensus has the edges with a frequency above `threshold`. `options` are the keyword
    arguments of `learn`. If they include `out`, `resume` continues a stopped bootstrap.
    """
    analyses = Asked.create_for_bootstrap(resamples, threshold)
    answers = learn(table, asked=analyses, **options).answers
    assert answers.bootstrap is not None
    return answers.bootstrap
