"""The entry point of every run: `learn`, `resume`, the command line and a job."""

from dataclasses import dataclass, replace

from distbn.checker.supported_scores import validate_score_support
from distbn.errors import InputError
from distbn.formats.files import FilePath
from distbn.options.learn_options import LearnOptions, MaxParents, normalize_max_parents
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS, Parameters
from distbn.pipeline.context import RunContext
from distbn.pipeline.input_locator import find_input
from distbn.pipeline.input_source import InputSource, Source
from distbn.results.result import Result
from distbn.storage.run_store import DefaultLocation as DefaultLocation
from distbn.storage.run_store import RunStore, create_run_store, open_run_store


@dataclass(frozen=True, slots=True)
class NewRun:
    """A run from the start. It writes no file if `location` is None."""

    input_source: InputSource
    location: FilePath | DefaultLocation | None = None


@dataclass(frozen=True, slots=True)
class ResumedRun:
    """A run that continues from its checkpoint. `source` is its input, if that has moved.

    `max_parents` "none" overrides a stored "auto", which requests the same problem.
    """

    run_directory: FilePath
    source: Source | None = None
    parameters: Parameters = DEFAULT_PARAMETERS
    max_parents: MaxParents | None = "auto"


def execute_run(request: NewRun | ResumedRun, context: RunContext) -> Result:
    """Score, search and analyse until the result is proved or a limit of `context` is reached."""
    if isinstance(request, NewRun):
        return _start_run(request, context)
    return _resume_run(request, context)


def _start_run(request: NewRun, context: RunContext) -> Result:
    source = request.input_source
    options = source.options
    if options.certificate:
        if request.location is None:
            raise InputError("A certificate is stored in the run directory. Name one with out=.")
        validate_score_support(options.score.name)
    if request.location is None:
        return _execute_invocation(options, source, None, context)
    # Computing the digest rejects a missing input before any directory is created.
    digest = context.run_interruptibly(lambda: source.digest, input_name=source.name)
    with create_run_store(request.location, options, digest, source.original_path) as store:
        return _execute_invocation(options, source, store, context)


def _resume_run(request: ResumedRun, context: RunContext) -> Result:
    with open_run_store(request.run_directory) as store:
        options = _apply_resume_options(store.manifest.options, request)
        manifest = replace(store.manifest, options=options)
        # A changed input is rejected even if the checkpoint makes it unnecessary.
        source = context.run_interruptibly(lambda: find_input(manifest, request.source))
        return _execute_invocation(options, source, store, context)


def _apply_resume_options(stored: LearnOptions, request: ResumedRun) -> LearnOptions:
    max_parents = normalize_max_parents(request.max_parents)
    options = replace(stored, parameters=request.parameters)
    if max_parents in ("auto", stored.max_parents):
        return options
    if (stored.max_parents, max_parents) != ("auto", "none"):
        raise InputError(
            f"--max-parents is {max_parents}, but this run has --max-parents {stored.max_parents}, "
            "and resume only changes auto to none. Start a new run with `distbn learn`."
        )
    return replace(options, max_parents=max_parents)


def _execute_invocation(
    options: LearnOptions,
    source: InputSource | None,
    store: RunStore | None,
    context: RunContext,
) -> Result:
    # This import loads numpy and the solvers, so it is deferred until the run directory exists.
    from distbn.pipeline.invocation import prepare_invocation

    return prepare_invocation(options, source, store, context).compute_result()
