"""The data vector of a table under one of the scores."""

from distbn.api.options_builder import ScoreSource, build_learn_options
from distbn.errors import InputError
from distbn.graphs.data_vector import DataVector
from distbn.graphs.variable_index import VariableIndex
from distbn.options.table_options import TableOptions
from distbn.pipeline.input_source import InputSource, Source


def data_vector(
    source: Source, *, score: ScoreSource = "bic", table: TableOptions | None = None
) -> DataVector:
    """Return the vector that makes `score` on the table `source` affine in the imset."""
    from distbn.model.dataset import Dataset
    from distbn.scores.factory import create_scorers

    input_source = InputSource(source, build_learn_options(score=score, table=table))
    if not isinstance(dataset := input_source.data, Dataset):
        raise InputError(
            f"{input_source.name} holds pruned local scores, not rows. Give the table."
        )
    scorers = create_scorers(dataset, input_source.options.score)
    variable_index = VariableIndex(dataset.variables)

    def compute_local_score(child: str, parents: tuple[str, ...]) -> float:
        family = variable_index[child], variable_index.resolve_set(parents)
        return float(scorers.compute_finite_scores([family])[0])

    return DataVector(dataset.variables, compute_local_score)
