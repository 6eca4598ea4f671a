"""The table options that `fit` inherits from the run that learned its graph."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from distbn.formats.graphs.reading import GraphSource
from distbn.options.learn_options import LearnOptions
from distbn.options.table_options import TableOptions
from distbn.storage.file_names import CHECKPOINT_DIRECTORY, RESULT_FILE
from distbn.storage.manifest import read_manifest


def inherit_run_options(graph: GraphSource, table: TableOptions) -> tuple[LearnOptions, list[str]]:
    """If `graph` is a run, fill the defaults in `table` from it. Returns the options and notes.

    Without the run's weights, interventions or bins, the parameters would be silently wrong.
    """
    if not isinstance(graph, str | os.PathLike):
        return LearnOptions(table), []
    run_directory = Path(graph).parent if Path(graph).name == RESULT_FILE else Path(graph)
    # `graph` may be a model string that exceeds the maximum path length.
    if not os.path.isdir(run_directory / CHECKPOINT_DIRECTORY):  # noqa: PTH112
        return LearnOptions(table), []
    run_options, defaults = read_manifest(run_directory).options, asdict(TableOptions())
    inherited = {
        option: value
        for option, value in asdict(run_options.table).items()
        if getattr(table, option) == defaults[option] != value
    }
    note = f"As in the run, the table is read with its --{', --'.join(inherited)}."
    return LearnOptions(replace(table, **inherited), run_options.score), [note] if inherited else []
