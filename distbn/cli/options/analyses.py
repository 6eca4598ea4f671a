"""The options of `learn` and `submit` that request analyses of the optimum, or a certificate."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import typer

from distbn.cli.options.groups import create_panel_option
from distbn.cli.options.problem import ProblemFlags
from distbn.options.analysis_options import DEFAULT_ABSENT_COUNT, DEFAULT_CONSENSUS_THRESHOLD, Asked

_create_option = partial(create_panel_option, "Analyses")

AbsentOption = Annotated[
    int, _create_option("Include the N absent edges with the smallest margins.", "N")
]
ResamplesOption = Annotated[
    int, _create_option("Count edges over the optima of N bootstrap resamples of the rows.", "N")
]
ThresholdOption = Annotated[
    float, _create_option("The consensus graph has the edges with a frequency above X.", "X")
]


@dataclass(frozen=True, slots=True)
class AnalysisFlags:
    """The analyses that run after the search."""

    top: Annotated[int, _create_option("Find the K best equivalence classes.", "K")] = 1
    margins: Annotated[
        bool, _create_option("Compute the score loss without each edge.", None, "--margins")
    ] = False
    absent: AbsentOption = DEFAULT_ABSENT_COUNT
    resamples: ResamplesOption = 0
    threshold: ThresholdOption = DEFAULT_CONSENSUS_THRESHOLD
    audit: Annotated[str | None, _create_option("Compare GRAPH with the optimum.", "GRAPH")] = None


@dataclass(frozen=True, slots=True)
class LearnFlags:
    """The options that a run directory's manifest records."""

    problem: ProblemFlags
    analyses: AnalysisFlags
    certificate: Annotated[
        bool,
        typer.Option("--certificate", help="Store the proof in the run directory, for verify."),
    ] = False
    seed: Annotated[
        int, typer.Option(help="With one worker and no time limit, a run is reproducible.")
    ] = 0

    def build_keywords(self) -> dict[str, Any]:
        """Return the equivalent keyword arguments of `distbn.learn`."""
        return self.problem.build_keywords() | {
            "asked": Asked(**dataclasses.asdict(self.analyses)),
            "seed": self.seed,
            "certificate": self.certificate,
        }
