"""A scored DAG that does not depend on the indices of any `Families`."""

import math
from typing import NamedTuple

from distbn.arrays import Ints
from distbn.model.families import Families, ParentSets


class Solution(NamedTuple):
    parents: ParentSets
    score: float


def compute_selection_score(families: Families, selection: Ints) -> float:
    """Sum the scores exactly, so that equal DAGs get equal scores in any order of summation."""
    return math.fsum(families.scores[selection].tolist())


def create_solution(families: Families, selection: Ints) -> Solution:
    return Solution(
        families.get_parent_sets(selection), compute_selection_score(families, selection)
    )
