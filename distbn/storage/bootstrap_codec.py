"""The decoder of `bootstrap.json`, and the encoder of `frequencies.csv`."""

import dataclasses
from typing import Any

from distbn.formats.spreadsheet import format_csv
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import EdgeType
from distbn.model.scope import Scope
from distbn.results.bootstrap import Bootstrap, ResampleOptimum

_IDENTITY_KEYS = ("format_version", "seed", "requested", "variables")
_FREQUENCY_HEADER = ("from", "to", "frequency", "forward", "backward", "undirected")


def decode_bootstrap(stored: dict[str, Any], template: Bootstrap) -> Bootstrap:
    """Return `template` with the solved resamples of `stored`, which must be the same bootstrap.

    Raise `ValueError`, `LookupError` or `TypeError` otherwise.
    """
    expected = template.to_json()
    for key in _IDENTITY_KEYS:
        if stored[key] != expected[key]:
            raise ValueError(f"{key} is {stored[key]!r}, expected {expected[key]!r}")
    resample_indices = range(template.options.resamples)
    solved = {
        resample_indices[resample["number"]]: _decode_optimum(resample, template.variables)
        for resample in stored["resamples"]
    }
    return dataclasses.replace(template, solved=solved)


def format_frequencies(bootstrap: Bootstrap) -> str:
    rows = [
        (*e.between, *(f"{x:.6g}" for x in (e.frequency, e.forward, e.backward, e.undirected)))
        for e in bootstrap.edges
    ]
    return format_csv([_FREQUENCY_HEADER, *rows])


def _decode_optimum(stored: dict[str, Any], variables: tuple[str, ...]) -> ResampleOptimum:
    edges = (
        tuple((variables[tail], variables[head]) for tail, head in stored[edge_type])
        for edge_type in EdgeType
    )
    return ResampleOptimum(
        score=float(stored["score"]),
        scope=Scope(stored["scope"]),
        max_parents=stored["max_parents"],
        graph=EssentialGraph(variables, *edges),
    )
