import random

import numpy as np
import pytest

from distbn.model import family_store
from distbn.model.family_store import FamilyStore
from tests.support.reference import create_families, create_random_scores


def list_families(families):
    return [(int(child), families.get_parents(f)) for f, child in enumerate(families.child)]


def sample_families(scores, rng):
    return create_families([dict(rng.sample(list(local.items()), 4)) for local in scores])


@pytest.mark.parametrize("seed", range(4))
def test_ids_stay_fixed_while_families_are_added(seed):
    rng, scores = random.Random(seed), create_random_scores(seed, 6, set_count=12)
    store = FamilyStore(initial := sample_families(scores, rng))
    expected_ids = {family: index for index, family in enumerate(list_families(initial))}
    for _ in range(5):
        batch = sample_families(scores, rng)
        batch_ids = [expected_ids.setdefault(f, len(expected_ids)) for f in list_families(batch)]
        assert store.add_families(batch).tolist() == batch_ids
        families, ids, _ = store.view
        assert dict(zip(list_families(families), ids.tolist(), strict=True)) == expected_ids
        assert store.view.find_indices(ids).tolist() == list(range(families.family_count))
        assert families.scores.tolist() == [scores[v][p] for v, p in list_families(families)]
        for variable in range(6):
            start, end = families.offsets[variable : variable + 2]
            assert (families.child[start:end] == variable).all()
            assert (np.diff(families.scores[start:end]) <= 0).all()


def test_version_is_unchanged_when_no_family_is_new():
    families = create_families(create_random_scores(0, 4))
    store = FamilyStore(families)
    store.add_families(families)
    assert store.view.version == 0
    assert store.view.families is families


def test_hash_collision_loses_no_family(monkeypatch):
    monkeypatch.setattr(
        family_store, "compute_family_hashes", lambda each: (None, np.zeros(each.family_count))
    )
    store = FamilyStore(create_families([{(1,): 0.0}, {(): 0.0}, {(): 0.0}]))
    store.add_families(create_families([{(2,): 1.0, (1, 2): 2.0}, {(2,): 1.0}, {}]))
    assert store.view.families.family_count == 6
