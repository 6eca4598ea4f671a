"""Compile the kernels of the order search, which a short enumeration does not reach."""

import numpy as np

from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.model.parent_rules import ParentRules
from distbn.model.work import Workspace
from distbn.options.parameters.enumeration import EnumerationParameters, LimitParameters
from distbn.options.score_spec import ScoreSpec

_VARIABLE_COUNT = 4


def warm_up_order_search() -> None:
    """The same kernels serve every score, and the greedy refinement."""
    codes = np.random.default_rng(0).integers(2, size=(_VARIABLE_COUNT, 200), dtype=np.uint8)
    columns = (CategoricalColumn(str(v), ("0", "1"), row) for v, row in enumerate(codes))
    parameters = EnumerationParameters(limits=LimitParameters(long_level_seconds=0))
    rules = ParentRules.create_unrestricted(_VARIABLE_COUNT)
    enumerator = FamilyEnumerator(
        Dataset(tuple(columns)), ScoreSpec(), rules, "auto", None, parameters, None
    )
    task = enumerator.lease_task(0)
    assert task
    task.run(Workspace(enumerator.shared))
