"""Every local command and public function, ordered so that each one's input files already exist."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import distbn
from scripts.timing.inputs import MORE_SETS, SMALL, TIME_LIMIT_SECONDS, InputSpec

TABLE, NETWORK, SCORES = "table.csv", "network.bif", "scores.jkl"

_SINGLE_WORKER: dict[str, Any] = {"runtime": distbn.RuntimeOptions(workers=1)}
_LIMIT_KEYWORDS = _SINGLE_WORKER | {"time_limit": TIME_LIMIT_SECONDS}
_LIMIT_FLAGS = f"--workers 1 --time-limit {TIME_LIMIT_SECONDS}"


class Feature(NamedTuple):
    """`create_arguments` builds the arguments of `function`, untimed. `job` is for `submit`."""

    name: str
    command: str | None
    function: Callable[..., object] | None
    create_arguments: Callable[[], tuple[Any, ...]] = tuple
    job: str | None = None


def list_features(input_spec: InputSpec) -> list[Feature]:
    return [
        *_list_table_features(input_spec),
        *(_list_unpruned_features(input_spec) if input_spec in (SMALL, MORE_SETS) else ()),
        *_list_graph_features(),
        *_list_imset_features(),
        *(_list_fixed_cost_features() if input_spec == SMALL else ()),
    ]


def _list_table_features(input_spec: InputSpec) -> list[Feature]:
    score_keywords: dict[str, Any] = {"score": "bdeu", "max_parents": input_spec.max_parents}
    score_flags = f"--score bdeu --max-parents {input_spec.max_parents}"
    learn_arguments = f"{TABLE} {score_flags} {_LIMIT_FLAGS}"

    def create_learn_feature(options: str, out: str = "", **keywords: Any) -> Feature:
        return Feature(
            f"learn {options}".strip(),
            f"learn {learn_arguments} {options} {out and f'--out {out}'}",
            lambda: distbn.learn(TABLE, **score_keywords | _LIMIT_KEYWORDS | keywords),
            job=f"{learn_arguments} {options}",
        )

    def remove_margins() -> tuple[str]:
        Path("run/margins.json").unlink(missing_ok=True)
        return ("run",)

    return [
        Feature(
            "sample",
            f"sample {NETWORK} --rows {input_spec.rows} --out {TABLE}",
            lambda: distbn.sample(NETWORK, input_spec.rows),
        ),
        Feature(
            "score",
            f"score {TABLE} {score_flags} --workers 1 --out {SCORES}",
            lambda: distbn.score(TABLE, **score_keywords, **_SINGLE_WORKER),
        ),
        create_learn_feature("", out="run"),
        Feature(
            "learn a .jkl",
            f"learn {SCORES} {_LIMIT_FLAGS}",
            lambda: distbn.learn(SCORES, **_LIMIT_KEYWORDS),
            job=f"{SCORES} {_LIMIT_FLAGS}",
        ),
        create_learn_feature("--class tree", graph_class="tree"),
        create_learn_feature("--class chordal", graph_class="chordal"),
        create_learn_feature("--top 5", top=5),
        create_learn_feature("--certificate", out="proved")._replace(
            function=lambda: distbn.learn(
                TABLE, **score_keywords, **_LIMIT_KEYWORDS, certificate=True, out="proved-in-python"
            )
        ),
        Feature(
            "verify", "verify proved --workers 1", lambda: distbn.verify("proved", **_SINGLE_WORKER)
        ),
        Feature(
            "resume", f"resume run {_LIMIT_FLAGS}", lambda: distbn.resume("run", **_LIMIT_KEYWORDS)
        ),
        Feature(
            "margins",
            f"margins run {_LIMIT_FLAGS}",
            lambda run: distbn.margins(run, **_LIMIT_KEYWORDS),
            remove_margins,
            job=f"{learn_arguments} --margins",
        ),
        Feature(
            "bootstrap --resamples 5",
            f"bootstrap {learn_arguments} --resamples 5",
            lambda: distbn.bootstrap(TABLE, 5, **score_keywords, **_LIMIT_KEYWORDS),
            job=f"{learn_arguments} --resamples 5",
        ),
        Feature(
            "evaluate",
            f"evaluate {TABLE} {NETWORK} --score bdeu",
            lambda: distbn.evaluate(TABLE, NETWORK, score="bdeu"),
        ),
        Feature(
            "evaluate --audit",
            f"evaluate {learn_arguments} {NETWORK} --audit",
            lambda: distbn.audit(TABLE, NETWORK, **score_keywords, **_LIMIT_KEYWORDS),
        ),
        Feature("fit", f"fit {TABLE} {NETWORK} --out fit.bif", lambda: distbn.fit(TABLE, NETWORK)),
    ]


def _list_unpruned_features(input_spec: InputSpec) -> list[Feature]:
    """The log-likelihood prunes nothing, so the search also gets ten times as many sets."""
    score_flags = f"--score loglik --max-parents {input_spec.max_parents}"
    return [
        Feature(
            "score --score loglik", f"score {TABLE} {score_flags} --workers 1 --out all.jkl", None
        ),
        Feature(
            "learn an unpruned .jkl",
            f"learn all.jkl {_LIMIT_FLAGS}",
            lambda: distbn.learn("all.jkl", **_LIMIT_KEYWORDS),
        ),
    ]


def _list_graph_features() -> list[Feature]:
    return [
        Feature("report", "report run", lambda: distbn.report("run")),
        Feature("watch a directory", "watch run", lambda: list(distbn.watch("run"))),
        Feature("compare", f"compare run {NETWORK}", lambda: distbn.compare("run", NETWORK)),
        Feature(
            "convert --as essential",
            f"convert {NETWORK} --to dot --as essential",
            lambda: distbn.convert(NETWORK, "dot", form="essential"),
        ),
        Feature("read_network", None, lambda: distbn.read_network(NETWORK)),
        Feature("read_graph", None, lambda: distbn.read_graph("run")),
        Feature(
            "essential_graph", None, lambda dag: distbn.essential_graph(dag), _create_dag_arguments
        ),
    ]


def _list_imset_features() -> list[Feature]:
    def call_imset_function(name: str, *arguments: Any) -> Any:
        # A command's peak memory is at least that of this process, so numpy is imported late.
        return getattr(importlib.import_module("distbn.imsets"), name)(*arguments)

    def create_imset_arguments() -> tuple[Any]:
        return (call_imset_function("characteristic_imset", *_create_dag_arguments()),)

    readers = ("check_imset", "imset_dag", "imset_pattern", "imset_essential_graph", "is_chordal")
    argument_factories = {
        "characteristic_imset": _create_dag_arguments,
        "standard_imset": _create_dag_arguments,
    } | dict.fromkeys(readers, create_imset_arguments)
    return [
        *(
            Feature(name, None, partial(call_imset_function, name), create_arguments)
            for name, create_arguments in argument_factories.items()
        ),
        Feature(
            "data_vector",
            None,
            lambda imset: call_imset_function("data_vector", TABLE).score(imset),
            create_imset_arguments,
        ),
    ]


def _list_fixed_cost_features() -> list[Feature]:
    return [
        Feature("learn --runtime ray", f"learn {SCORES} --workers 1 --runtime ray", None),
        Feature("compile, with a warm cache", "compile", None),
    ]


def _create_dag_arguments() -> tuple[Any]:
    return (distbn.read_graph(NETWORK),)
