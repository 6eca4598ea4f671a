"""Imsets: one sparse integer vector for each equivalence class of DAGs. See docs/imsets.md."""

from distbn.api.data_vector import data_vector
from distbn.graphs.data_vector import DataVector
from distbn.graphs.imsets import (
    CharacteristicImset,
    StandardImset,
    characteristic_imset,
    standard_imset,
)
from distbn.graphs.membership import (
    Membership,
    check_imset,
    imset_dag,
    imset_essential_graph,
    imset_pattern,
    is_chordal,
)

__all__ = [
    "CharacteristicImset",
    "DataVector",
    "Membership",
    "StandardImset",
    "characteristic_imset",
    "check_imset",
    "data_vector",
    "imset_dag",
    "imset_essential_graph",
    "imset_pattern",
    "is_chordal",
    "standard_imset",
]
