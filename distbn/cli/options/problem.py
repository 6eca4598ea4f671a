"""The options that define the problem: the data, the score and the feasible graphs."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from distbn.cli.options.groups import create_panel_option
from distbn.options.graph_class import ClassName, GraphClass
from distbn.options.learn_options import MaxParents, normalize_max_parents
from distbn.options.score_registry import list_score_names
from distbn.options.score_spec import ScoreSpec
from distbn.options.table_options import TableOptions

_create_table_option = partial(create_panel_option, "Table")
_create_score_option = partial(create_panel_option, "Score")
_create_constraint_option = partial(create_panel_option, "Class and knowledge")

_SCORE_NAMES = ", ".join(list_score_names())
_ESS_SCORE_NAMES = ", ".join(list_score_names(lambda definition: "ess" in definition.parameters))


def parse_max_parents(text: str) -> MaxParents:
    value: int | str = text
    with suppress(ValueError):
        value = int(text)
    return normalize_max_parents(value)


@dataclass(frozen=True, slots=True)
class TableFlags:
    """The fields of `TableOptions`."""

    categorical: Annotated[
        str | None, _create_table_option("Categorical columns, comma-separated, or 'all'.", "COLS")
    ] = None
    continuous: Annotated[
        str | None, _create_table_option("Continuous columns, comma-separated, or 'all'.", "COLS")
    ] = None
    ignore: Annotated[str | None, _create_table_option("Columns to exclude.", "COLS")] = None
    missing: Annotated[
        Literal["drop", "category"] | None,
        _create_table_option("Drop rows with missing values, or treat missing as a category."),
    ] = None
    discretize: Annotated[
        str | None, _create_table_option("Bin continuous columns.", "quantile:K|uniform:K")
    ] = None
    weights: Annotated[str | None, _create_table_option("The column of row weights.", "COL")] = None
    interventions: Annotated[
        str | None, _create_table_option("The column of each row's intervention targets.", "COL")
    ] = None
    header: Annotated[
        bool | None, _create_table_option("Whether the first row is a header, if ambiguous.")
    ] = None
    sheet: Annotated[str | None, _create_table_option("The sheet of a workbook.", "NAME")] = None
    decimal: Annotated[
        str | None, _create_table_option("The decimal separator, if ambiguous.", ".|,")
    ] = None

    def build_options(self) -> TableOptions:
        return TableOptions(**dataclasses.asdict(self))


@dataclass(frozen=True, slots=True)
class ProblemFlags:
    """How the table is parsed, the score to maximise, and the constraints on the graph."""

    table: TableFlags
    score: Annotated[str, _create_score_option(f"One of {_SCORE_NAMES}.", "NAME")] = "bic"
    ess: Annotated[
        float, _create_score_option(f"Equivalent sample size of {_ESS_SCORE_NAMES}.", "X")
    ] = 1.0
    max_parents: Annotated[
        str,
        _create_score_option(
            "Maximum parents per variable. none covers every DAG; auto tries to, within a budget.",
            "N|auto|none",
        ),
    ] = "auto"
    class_name: Annotated[
        ClassName,
        _create_constraint_option("The graph class; a tree spans all variables.", None, "--class"),
    ] = "dag"
    max_clique: Annotated[
        int | None, _create_constraint_option("Maximum clique size of a chordal graph.", "K")
    ] = None
    max_degree: Annotated[
        int | None, _create_constraint_option("Maximum number of neighbours per variable.", "K")
    ] = None
    within: Annotated[
        str | None,
        _create_constraint_option("Allow only this graph's edges, in either direction.", "GRAPH"),
    ] = None
    knowledge: Annotated[
        Path | None,
        _create_constraint_option(
            "Required arcs (whitelist), forbidden arcs (blacklist), tiers and more.", "FILE.toml"
        ),
    ] = None

    def build_keywords(self) -> dict[str, Any]:
        """Return the equivalent keyword arguments of `distbn.learn`."""
        return {
            "score": ScoreSpec(self.score, self.ess),
            "max_parents": parse_max_parents(self.max_parents),
            "graph_class": GraphClass(
                self.class_name, self.max_clique, self.max_degree, self.within
            ),
            "knowledge": self.knowledge,
            "table": self.table.build_options(),
        }
