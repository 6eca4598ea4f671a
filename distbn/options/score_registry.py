"""The scores that can be selected by name. A new score is one entry of `SCORE_DEFINITIONS`."""

from collections.abc import Callable

from distbn.options.score_definition import (
    CUSTOM_SCORE,
    PRECOMPUTED_SCORE,
    Penalty,
    ScoreDefinition,
)


def _define_penalised_likelihood(name: str, penalty: Penalty) -> ScoreDefinition:
    return ScoreDefinition(
        name,
        categorical_scorer="distbn.scores.discrete.likelihood:MultinomialScorer",
        continuous_scorer="distbn.scores.gaussian.likelihood:GaussianLikelihoodScorer",
        mixed_scorer="distbn.scores.gaussian.conditional:ConditionalGaussianScorer",
        is_score_equivalent=True,
        penalty=penalty,
    )


# Help text and error messages list the names in this order.
SCORE_DEFINITIONS = [
    _define_penalised_likelihood("bic", Penalty(log_factor=0.5)),
    _define_penalised_likelihood("aic", Penalty(constant=1.0)),
    _define_penalised_likelihood("loglik", Penalty()),
    ScoreDefinition(
        "bdeu",
        "distbn.scores.discrete.dirichlet:BdeuScorer",
        is_score_equivalent=True,
        parameters=("ess",),
    ),
    ScoreDefinition("k2", "distbn.scores.discrete.dirichlet:K2Scorer"),
    ScoreDefinition("bds", "distbn.scores.discrete.dirichlet:BdsScorer", parameters=("ess",)),
    ScoreDefinition("qnml", "distbn.scores.discrete.nml:QnmlScorer", is_score_equivalent=True),
    ScoreDefinition("fnml", "distbn.scores.discrete.nml:FnmlScorer"),
    ScoreDefinition(
        "bge", continuous_scorer="distbn.scores.gaussian.bge:BgeScorer", is_score_equivalent=True
    ),
]


def list_score_names(
    predicate: Callable[[ScoreDefinition], bool | None] = lambda definition: True,
) -> list[str]:
    """Return the names of the registered scores that satisfy `predicate`."""
    return [definition.name for definition in SCORE_DEFINITIONS if predicate(definition)]


def find_score_definition(name: str) -> ScoreDefinition | None:
    return next((definition for definition in SCORE_DEFINITIONS if definition.name == name), None)


def resolve_score_label(label: str) -> ScoreDefinition:
    """Return the definition for the `score` of a `LocalScores` or of a result's search space.

    A label that is not registered, such as a score of a later release, has no known property.
    """
    for definition in (*SCORE_DEFINITIONS, CUSTOM_SCORE, PRECOMPUTED_SCORE):
        if definition.name == label:
            return definition
    return ScoreDefinition(label, is_score_equivalent=None)
