"""Normalised maximum likelihood scores, with the exact multinomial regret."""

from distbn.arrays import SmallInts
from distbn.model.scorer import SetValues, prepend_members, wrap_unbounded_values
from distbn.scores.discrete.scorer import LikelihoodBoundedScorer
from distbn.scores.discrete.terms import ENTROPY, NORMALISED, QUOTIENT


class QnmlScorer(LikelihoodBoundedScorer):
    """Quotient NML, in which each set is normalised as one multinomial variable."""

    uses_set_values = True

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        values = self.counter.compute_values(child, sets, QUOTIENT, power=1).values
        return wrap_unbounded_values(values)


class FnmlScorer(LikelihoodBoundedScorer):
    """Factorised NML, in which the child is normalised within each parent configuration."""

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        joint = self.counter.compute_values(child, prepend_members((child,), parents), ENTROPY)
        marginal = self.counter.compute_values(child, parents, NORMALISED, float(self.arity[child]))
        return wrap_unbounded_values(joint.values - marginal.values)
