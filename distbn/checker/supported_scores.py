"""The scores that `FormulaScorer` implements. This module does not import numpy."""

from distbn.errors import InputError

SUPPORTED_SCORES = ("aic", "bdeu", "bds", "bge", "bic", "fnml", "k2", "loglik", "qnml")


def validate_score_support(score: object) -> None:
    """Raise InputError unless `score` is a function or a name in `SUPPORTED_SCORES`."""
    if not (callable(score) or score in SUPPORTED_SCORES):
        raise InputError(
            f"The checker has no formula for --score {score}, so it cannot verify a certificate. "
            f"Use one of {', '.join(SUPPORTED_SCORES)}, or omit --certificate."
        )
