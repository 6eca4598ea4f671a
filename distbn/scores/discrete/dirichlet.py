"""Dirichlet-multinomial marginal likelihoods: BDeu, BDs and K2."""

from distbn.arrays import Floats, SmallInts
from distbn.model.scorer import SetValues, prepend_members, wrap_unbounded_values
from distbn.scores.discrete.scorer import LikelihoodBoundedScorer
from distbn.scores.discrete.terms import DIRICHLET, ENTROPY


class _DirichletScorer(LikelihoodBoundedScorer):
    def _score_with_prior(self, child: int, parents: SmallInts, prior: float | Floats) -> SetValues:
        """`prior` is the pseudo-count of each parent configuration, split evenly over its cells."""
        families, cell_prior = prepend_members((child,), parents), prior / float(self.arity[child])
        joint = self.counter.compute_values(child, families, DIRICHLET, cell_prior)
        marginal = self.counter.compute_values(child, parents, DIRICHLET, prior)
        return self._drop_invalid_bounds(joint._replace(values=joint.values - marginal.values))

    def _drop_invalid_bounds(self, values: SetValues) -> SetValues:
        # The first row in a cell has a probability of at most 1 / arity, and more parents never
        # reduce the cell count (de Campos and Ji, 2011). A fractional weight can cost less.
        return values if self.encoding.has_integer_weights else wrap_unbounded_values(values.values)


class BdeuScorer(_DirichletScorer):
    """Spreads `ess` evenly over all cells."""

    uses_set_values = True

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        values = self.counter.compute_values(child, sets, DIRICHLET, self.spec.ess, power=-1)
        return self._drop_invalid_bounds(values)


class BdsScorer(_DirichletScorer):
    """Spreads `ess` evenly over the cells of the parent configurations that occur."""

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        configuration_counts = self.counter.compute_values(child, parents, ENTROPY).cell_counts
        return self._score_with_prior(child, parents, self.spec.ess / configuration_counts)


class K2Scorer(_DirichletScorer):
    """Gives every cell a pseudo-count of 1."""

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        return self._score_with_prior(child, parents, float(self.arity[child]))
