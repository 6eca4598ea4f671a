"""A learner whose search space contains an incumbent that was found outside it."""

import dataclasses
import math

from distbn.analysis.context import AnalysisContext
from distbn.analysis.solves.shared_relaxation import exceeds_score
from distbn.learning.learner import Learner, create_learner
from distbn.model.dataset import Dataset
from distbn.model.families import build_families_from_mappings
from distbn.model.family_store import FamilyStore
from distbn.options.parameters.scorers import FEW_FAMILIES_PARAMETERS
from distbn.scores.factory import create_scorers


def create_extended_learner(
    learner: Learner, dataset: Dataset, context: AnalysisContext
) -> Learner:
    """Add the incumbent's families to a copy of the search space, and solve that again.

    The old bound does not hold for DAGs that combine old and new families. `learner` keeps its
    solver, which its checkpoint and certificate refer to, and gets any better DAG.
    """
    incumbent, scored_input = learner.incumbent, learner.scored_input
    assert incumbent is not None
    scorers = create_scorers(dataset, learner.options.score, FEW_FAMILIES_PARAMETERS)
    local_scores = scorers.compute_finite_scores([*enumerate(incumbent.parents)]).tolist()
    families = zip(incumbent.parents, local_scores, strict=True)
    store = FamilyStore(scored_input.scores.families)
    store.add_families(build_families_from_mappings([dict([family]) for family in families]))
    scored_input = dataclasses.replace(
        scored_input,
        scores=dataclasses.replace(scored_input.scores, families=store.view.families),
        previous_incumbent=incumbent,
        upper_bound=learner.bound if learner.bound < math.inf else None,
    )
    options = dataclasses.replace(learner.options, certificate=False)
    extended = create_learner(scored_input, options, context.memory, learner.name)
    if not extended.is_search_complete:
        context.run_work(extended.solver, lambda: "solving with the best network's parent sets")
        if extended.incumbent and exceeds_score(extended.score, learner.score):
            learner.submit_solution(extended.incumbent)
    return extended
