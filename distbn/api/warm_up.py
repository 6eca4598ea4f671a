"""Compile the kernels ahead of their first use."""

import tempfile
from pathlib import Path

import numpy as np

from distbn.api.learn import learn
from distbn.api.score import score
from distbn.enumeration.warm_up import warm_up_order_search
from distbn.options.runtime_options import RuntimeOptions
from distbn.solvers.warm_up import warm_up_search


def compile_kernels() -> None:
    """Compile the kernels of categorical scoring and of the search, outside any time limit."""
    table = np.random.default_rng(0).integers(2, size=(200, 5)).cumsum(axis=1) // 2
    runtime = RuntimeOptions(workers=1, runtime="local")
    with tempfile.TemporaryDirectory() as directory:
        scores_path = Path(directory, "scores.jkl")
        score(table, score="bdeu", runtime=runtime, out=scores_path)
        learn(scores_path, runtime=runtime)
    warm_up_order_search()
    warm_up_search()
