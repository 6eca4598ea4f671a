"""The JSON encoding of `LearnOptions`, in `run.json` and in a job spec."""

from typing import Any

from distbn.errors import DistbnError
from distbn.options.graph_class import GraphClass
from distbn.options.knowledge import Knowledge
from distbn.options.learn_options import LearnOptions
from distbn.options.score_registry import resolve_score_label
from distbn.options.score_spec import ScoreSpec
from distbn.options.table_options import TableOptions
from distbn.storage.analysis_options_codec import decode_analysis_options, encode_analysis_options


def encode_learn_options(options: LearnOptions) -> dict[str, Any]:
    """`options.parameters` is not stored."""
    knowledge, analyses = _encode_knowledge(options.knowledge), options.analyses
    return {
        "table": _encode_table_options(options.table),
        "score": options.score.label,
        "ess": float(options.score.ess),
        "max_parents": options.max_parents,
        "seed": options.seed,
        "class": _encode_graph_class(options.graph_class),
        "knowledge": {key: value for key, value in knowledge.items() if value},
        **({"asked": encode_analysis_options(analyses)} if analyses.has_analyses else {}),
        "certificate": bool(options.certificate),
    }


def decode_learn_options(stored: dict[str, Any]) -> LearnOptions:
    """Missing keys have defaults. An unknown key raises TypeError, as it may change the result."""
    values = _merge_defaults(stored, encode_learn_options(LearnOptions()) | {"asked": {}})
    is_custom = resolve_score_label(values["score"]).is_custom
    score = _raise_missing_custom_score if is_custom else values["score"]
    return LearnOptions(
        table=_decode_table_options(values["table"]),
        score=ScoreSpec(score, values["ess"]),
        max_parents=values["max_parents"],
        seed=values["seed"],
        graph_class=_decode_graph_class(values["class"]),
        knowledge=_decode_knowledge(values["knowledge"]),
        analyses=decode_analysis_options(values["asked"]),
        certificate=values["certificate"],
    )


def _encode_table_options(table: TableOptions) -> dict[str, Any]:
    return {
        "categorical": table.categorical,
        "continuous": table.continuous,
        "ignore": table.ignore,
        "missing": table.missing,
        "discretize": table.discretize,
        "weights": table.weights,
        "interventions": table.interventions,
        "header": table.header,
        "sheet": table.sheet,
        "decimal": table.decimal,
    }


def _decode_table_options(stored: dict[str, Any]) -> TableOptions:
    values = _merge_defaults(stored, _encode_table_options(TableOptions()))
    return TableOptions(
        categorical=values["categorical"],
        continuous=values["continuous"],
        ignore=values["ignore"],
        missing=values["missing"],
        discretize=values["discretize"],
        weights=values["weights"],
        interventions=values["interventions"],
        header=values["header"],
        sheet=values["sheet"],
        decimal=values["decimal"],
    )


def _encode_graph_class(graph_class: GraphClass) -> dict[str, Any]:
    return {
        "name": graph_class.name,
        "max_clique": graph_class.max_clique,
        "max_degree": graph_class.max_degree,
        "within": graph_class.within,
    }


def _decode_graph_class(stored: dict[str, Any]) -> GraphClass:
    values = _merge_defaults(stored, _encode_graph_class(GraphClass()))
    return GraphClass(
        name=values["name"],
        max_clique=values["max_clique"],
        max_degree=values["max_degree"],
        within=values["within"],
    )


def _encode_knowledge(knowledge: Knowledge) -> dict[str, Any]:
    return {
        "required": knowledge.required,
        "forbidden": knowledge.forbidden,
        "adjacent": knowledge.adjacent,
        "non_adjacent": knowledge.non_adjacent,
        "ancestors": knowledge.ancestors,
        "non_ancestors": knowledge.non_ancestors,
        "tiers": knowledge.tiers,
        "max_parents": knowledge.max_parents,
    }


def _decode_knowledge(stored: dict[str, Any]) -> Knowledge:
    values = _merge_defaults(stored, _encode_knowledge(Knowledge()))
    return Knowledge(
        required=values["required"],
        forbidden=values["forbidden"],
        adjacent=values["adjacent"],
        non_adjacent=values["non_adjacent"],
        ancestors=values["ancestors"],
        non_ancestors=values["non_ancestors"],
        tiers=values["tiers"],
        max_parents=values["max_parents"],
    )


def _merge_defaults(stored: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    values = defaults | stored
    if unknown_keys := [key for key in values if key not in defaults]:
        raise TypeError(f"unknown option {unknown_keys[0]!r}")
    return values


def _raise_missing_custom_score(child: str, parents: tuple[str, ...]) -> float:
    raise DistbnError(
        "This run scored with a Python function, which a run directory cannot store. "
        "Call distbn.learn again."
    )
