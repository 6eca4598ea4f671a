"""Loads the problem that a run's manifest and input state."""

from pathlib import Path
from typing import NamedTuple

from distbn.checker.errors import InvalidCertificateError
from distbn.checker.rules import GraphRules
from distbn.checker.supported_scores import validate_score_support
from distbn.errors import InputError
from distbn.learning.compiled_constraints import CompiledConstraints
from distbn.model.dataset import Dataset
from distbn.model.local_scores import LocalScores
from distbn.options.score_spec import ScoreFunction, ScoreSpec
from distbn.pipeline.input_locator import find_input, require_input
from distbn.pipeline.input_source import InputSource, Source
from distbn.storage.file_names import CERTIFICATE_FILE, CHECKPOINT_DIRECTORY
from distbn.storage.manifest import RunManifest, read_manifest


class StatedProblem(NamedTuple):
    """The requested problem, as the manifest and the input define it."""

    manifest: RunManifest
    data: Dataset | LocalScores
    spec: ScoreSpec
    rules: GraphRules
    constraints: CompiledConstraints | None

    @property
    def max_parents(self) -> int | None:
        """The user's parent limit, if that is a number. `rules` does not include it."""
        return self.manifest.options.requested_max_parents


def load_problem(
    run_directory: Path, source: Source | None, score: ScoreFunction | None
) -> StatedProblem:
    manifest, input_source = _load_unchanged_input(run_directory, source)
    options = manifest.options
    if (score is not None) != (options.score.definition.is_custom):
        remedy = (
            "In Python, pass the run's score function to distbn.verify as score=."
            if score is None
            else "Omit score=, which is only for a run with a score function."
        )
        raise InputError(f"{run_directory}: the run's score is {options.score.label!r}. {remedy}")
    spec = options.score if score is None else ScoreSpec(score)
    data = input_source.data
    if isinstance(data, Dataset):
        validate_score_support(spec.name)
    statements, compiled = [], None
    if options.has_constraints:
        compiled = CompiledConstraints.compile_for_data(options, data)
        statements = [*compiled.column_statements, *compiled.statements]
    rules = GraphRules(len(data.variables), [(kind, value) for kind, value, _ in statements])
    return StatedProblem(manifest, data, spec, rules, compiled)


def _load_unchanged_input(
    run_directory: Path, source: Source | None
) -> tuple[RunManifest, InputSource]:
    """A nonexistent `source` path is an input error; a changed input makes the result invalid."""
    if source is not None and isinstance(source, str | Path) and not Path(source).exists():
        raise InputError(f"{source}: the file does not exist. Check --input.")
    try:
        manifest = read_manifest(run_directory)
        input_source = find_input(manifest, source)
    except InputError as error:
        if not any(
            (run_directory / name).exists() for name in (CHECKPOINT_DIRECTORY, CERTIFICATE_FILE)
        ):
            raise
        raise InvalidCertificateError(str(error)) from None
    return manifest, input_source or require_input(manifest)
