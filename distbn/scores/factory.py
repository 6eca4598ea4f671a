"""Creating the scorers of a score for a data set."""

import pkgutil

import numpy as np

from distbn.errors import InputError
from distbn.model.dataset import Dataset
from distbn.model.scorer import Scorer
from distbn.options.parameters.scorers import DEFAULT_SCORER_PARAMETERS, ScorerParameters
from distbn.options.score_definition import ColumnType, ScoreDefinition
from distbn.options.score_spec import ScoreSpec
from distbn.scores.scorer_set import MAX_LISTED_NAMES, ScorerSet
from distbn.scores.variable_traits import VariableTraits, classify_variables
from distbn.text import format_names

_REMEDIES = {
    ColumnType.CONTINUOUS: "Use --categorical, --discretize or --score bic.",
    ColumnType.CATEGORICAL: "Use --ignore, --continuous or --score bic.",
}
_MIN_SAMPLE_SIZE = 1.001


def create_scorers(
    dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters = DEFAULT_SCORER_PARAMETERS
) -> ScorerSet:
    """Create one scorer per type of child. Raise `InputError` if the score rejects `dataset`."""
    definition = spec.definition
    traits = classify_variables(dataset, definition)
    _validate_column_types(dataset, definition, traits)
    if definition.penalty.uses_sample_size:
        _validate_sample_size(dataset, definition)
    is_mixed = traits.mask_columns(ColumnType.CATEGORICAL).any()
    references = {
        False: definition.categorical_scorer,
        True: definition.mixed_scorer if is_mixed else definition.continuous_scorer,
    }
    child_types = np.unique(traits.is_continuous[~traits.has_zero_score])
    scorers = [
        _import_scorer_class(definition, references[is_continuous])(dataset, spec, parameters)
        for is_continuous in child_types.tolist()
    ]
    scorer_indices = np.searchsorted(child_types, traits.is_continuous) * ~traits.has_zero_score
    return ScorerSet(dataset, traits, scorers, scorer_indices)


def _import_scorer_class(definition: ScoreDefinition, reference: str | None) -> type[Scorer]:
    """A run imports, and so compiles, only the kernels of the scorers that it uses."""
    if reference is None:
        raise InputError(
            f"--score {definition.name} does not support categorical and continuous columns in "
            "one table. Use --ignore, --discretize or --score bic."
        )
    scorer_class: type[Scorer] = pkgutil.resolve_name(reference)
    return scorer_class


def _validate_column_types(
    dataset: Dataset, definition: ScoreDefinition, traits: VariableTraits
) -> None:
    for column_type, remedy in _REMEDIES.items():
        indices = np.flatnonzero(traits.mask_columns(column_type)).tolist()
        if indices and column_type not in definition.column_types:
            names = format_names((dataset.variables[v] for v in indices), MAX_LISTED_NAMES)
            raise InputError(
                f"--score {definition.name} accepts only {definition.column_types[0]} columns, "
                f"but these are {column_type}: {names}. {remedy}"
            )


def _validate_sample_size(dataset: Dataset, definition: ScoreDefinition) -> None:
    """Reject normalised weights, for which ln(sample size) makes the penalty zero or negative."""
    if (weights := dataset.weights) is None or weights.min() >= 1:
        return
    total = weights.sum()
    observed_totals = [total - weights[rows].sum() for rows in dataset.intervened.values()]
    sample_size = min([total, *(size for size in observed_totals if size > 1e-12 * total)])
    if sample_size < _MIN_SAMPLE_SIZE:
        raise InputError(
            f"--weights: the weights sum to {sample_size:g}, which --score {definition.name} uses "
            "as the sample size. Scale the weights so that they sum to the number of cases."
        )
