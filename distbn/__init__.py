"""Learn the provably best Bayesian network from a table."""

import importlib

__version__ = "0.2.0"

# A name's module is imported on first use, so that `distbn --help` loads no numpy.
# `__init__.pyi` lists the same names.
_PUBLIC_MODULES = {
    "Asked": "options.analysis_options",
    "Audit": "results.audit",
    "Bootstrap": "results.bootstrap",
    "Dag": "graphs.dag",
    "DistbnError": "errors",
    "EssentialGraph": "graphs.essential",
    "Evaluation": "results.evaluation",
    "GraphClass": "options.graph_class",
    "InputError": "errors",
    "Knowledge": "options.knowledge",
    "LocalScores": "model.local_scores",
    "Margins": "results.margins",
    "Network": "networks.network",
    "Progress": "results.progress",
    "Result": "results.result",
    "RunFailed": "results.result",
    "RunStatus": "results.run_status",
    "RuntimeOptions": "options.runtime_options",
    "ScoreSpec": "options.score_spec",
    "TableOptions": "options.table_options",
    "Verification": "results.verification",
    "audit": "api.audit",
    "bootstrap": "api.bootstrap",
    "collect": "api.jobs",
    "compare": "api.compare",
    "convert": "api.convert",
    "essential_graph": "graphs.essential",
    "evaluate": "api.evaluate",
    "fit": "api.fit",
    "learn": "api.learn",
    "margins": "api.margins",
    "read_graph": "formats.graphs.reading",
    "read_network": "formats.networks.files",
    "report": "api.report",
    "resume": "api.resume",
    "sample": "api.sample",
    "score": "api.score",
    "status": "api.jobs",
    "stop": "api.jobs",
    "submit": "api.submit",
    "verify": "api.verify",
    "watch": "api.watch",
}
__all__ = list(_PUBLIC_MODULES)


def __getattr__(name: str) -> object:
    if name not in _PUBLIC_MODULES:
        raise AttributeError(f"module 'distbn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"distbn.{_PUBLIC_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_PUBLIC_MODULES, "__version__"]
