"""The penalised multinomial log-likelihood: BIC, AIC, and the log-likelihood itself."""

import math

from distbn.arrays import SmallInts
from distbn.model.dataset import Dataset
from distbn.model.scorer import SetValues, wrap_unbounded_values
from distbn.options.parameters.scorers import ScorerParameters
from distbn.options.score_spec import ScoreSpec
from distbn.scores.discrete.scorer import LikelihoodBoundedScorer
from distbn.scores.discrete.terms import ENTROPY


class MultinomialScorer(LikelihoodBoundedScorer):
    """Subtracts the definition's `penalty` for each of the (r - 1)q free parameters."""

    uses_set_values = True
    is_multinomial = True

    def __init__(self, dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters) -> None:
        super().__init__(dataset, spec, parameters)
        self.entropies = self.encoding.entropies

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        return wrap_unbounded_values(self.counter.compute_values(child, sets, ENTROPY).values)

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        log_likelihoods = super().score_families(child, parents).values
        configurations = math.prod(self.arity.take(parents.T), start=1.0)
        per_configuration = self.get_parameter_penalty(child) * (float(self.arity[child]) - 1)
        return wrap_unbounded_values(log_likelihoods - per_configuration * configurations)

    def get_parameter_penalty(self, child: int) -> float:
        sample_size = self.counter.get_total_weight(child)
        return sample_size and self.spec.definition.penalty.compute_parameter_cost(sample_size)
