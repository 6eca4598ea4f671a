"""The results of Hemmecke, Lindner and Studený (2010), by their numbers."""

import math
import random
from collections import Counter
from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.data_vector import DataVector
from distbn.graphs.essential import essential_graph
from distbn.graphs.imsets import (
    CharacteristicImset,
    StandardImset,
    characteristic_imset,
    standard_imset,
)
from distbn.graphs.membership import (
    check_imset,
    imset_dag,
    imset_essential_graph,
    imset_pattern,
    is_chordal,
)
from distbn.graphs.mixed import MixedGraph
from tests.support.graphs import (
    compute_skeleton,
    compute_v_structures,
    create_random_dag,
    draw_dag,
    enumerate_equivalence_classes,
    enumerate_named_dags,
)
from tests.support.reference import list_subsets

DETERMINISTIC = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.slow
def test_imsets_identify_equivalence_classes():
    assert len(enumerate_named_dags(5)) == 29_281
    imsets = []
    for members in enumerate_equivalence_classes(5):
        (shared,) = {characteristic_imset(dag) for dag in members}
        imsets.append(shared)
    assert len(imsets) == len(set(imsets)) == 8_782
    assert (
        len({standard_imset(members[0]) for members in enumerate_equivalence_classes(5)}) == 8_782
    )
    assert sum(map(is_chordal, imsets)) == 822


@pytest.mark.slow
def test_check_imset_accepts_exactly_dag_imsets():
    sets, accepted = list_subsets("ABCD", min_size=2), set()
    for bits in product([0, 1], repeat=len(sets)):
        vector = CharacteristicImset.from_items("ABCD", zip(sets, bits, strict=True))
        membership = check_imset(vector)
        assert bool(check_imset(vector.to_standard())) == bool(membership)
        if membership:
            assert characteristic_imset(membership.witness) == vector
            accepted.add(vector)
        else:
            assert membership.reason
    assert len(accepted) == 185
    assert accepted == {characteristic_imset(dag) for dag in enumerate_named_dags(4)}


@pytest.mark.slow
@DETERMINISTIC
@given(draw_dag())
def test_imsets_match_formula_2_1_definition_3_1_and_theorem_3_2(dag):
    parents = {child: frozenset(names) for child, names in dag.parents_by_name.items()}
    formula = Counter([frozenset(parents), *parents.values()])
    formula.subtract([frozenset(), *(names | {child} for child, names in parents.items())])
    standard, characteristic = standard_imset(dag), characteristic_imset(dag)
    for names in map(frozenset, list_subsets(dag.variables)):
        assert standard[names] == formula[names]
        if len(names) > 1:
            portrait = sum(value for larger, value in formula.items() if names <= larger)
            assert characteristic[names] == 1 - portrait
            assert characteristic[names] == any(names - {i} <= parents[i] for i in names)
    assert standard.to_characteristic() == characteristic
    assert characteristic.to_standard() == standard


@DETERMINISTIC
@given(st.lists(st.integers(-3, 3), min_size=11, max_size=11))
def test_moebius_maps_are_inverse_as_in_corollary_3_3(values):
    vector = CharacteristicImset.from_items(
        "ABCD", zip(list_subsets("ABCD", min_size=2), values, strict=True)
    )
    assert vector.to_standard().to_characteristic() == vector
    if not set(values) <= {0, 1}:
        assert "not 0 or 1" in check_imset(vector).reason
        assert not check_imset(vector.to_standard())


@DETERMINISTIC
@given(draw_dag())
def test_chordal_imset_marks_cliques_as_in_corollaries_3_4_and_3_5(dag):
    chordal, _ = nx.complete_to_chordal_graph(dag.to_networkx().to_undirected())
    imset = characteristic_imset(MixedGraph(dag.variables, (), tuple(chordal.edges)))
    cliques = {frozenset(c) for c in nx.enumerate_all_cliques(chordal) if len(c) > 1}
    assert set(map(frozenset, imset.ones)) == cliques
    assert is_chordal(imset)
    forest = tuple(nx.minimum_spanning_tree(chordal).edges)
    ones = characteristic_imset(MixedGraph(dag.variables, (), forest)).ones
    assert set(map(frozenset, ones)) == set(map(frozenset, forest))


@DETERMINISTIC
@given(draw_dag())
def test_pattern_matches_corollary_3_6_and_theorem_3_7(dag):
    imset = characteristic_imset(dag)
    assert {frozenset(names) for names in imset.ones if len(names) == 2} == compute_skeleton(dag)
    colliding = {(parent, child) for pair, child in compute_v_structures(dag) for parent in pair}
    assert colliding == {
        (a, b)
        for a, b, i in product(dag.variables, repeat=3)
        if len({a, b, i}) == 3 and imset[a, b, i] and not imset[a, i]
    }
    for either in imset, standard_imset(dag):
        assert set(imset_pattern(either).directed) == colliding
        assert imset_essential_graph(either) == essential_graph(dag)


@DETERMINISTIC
@given(draw_dag(8))
def test_small_sets_determine_imset_as_in_corollary_3_8_and_lemma_3_9(dag):
    imset = characteristic_imset(dag)
    derived = {names for names in imset.ones if len(names) <= 3}
    for names in list_subsets(dag.variables, min_size=4):
        count = sum(smaller in derived for smaller in combinations(names, len(names) - 1))
        assert bool(imset[names]) == (count >= len(names) - 1) == (count >= 3)
        if count >= 3:
            derived.add(names)


@pytest.mark.parametrize(
    ("ones", "reason"),
    [
        (["AB", "ABC"], "{'A', 'B', 'C'} is 1, but fewer than two of its pairs"),
        (["AB", "BC", "AC"], "{'A', 'B', 'C'} is 0, but"),
        (["AB", "BC", "CD", "AD"], "impossible pattern"),
        (["AB", "ABCD"], "{'A', 'B', 'C', 'D'} is 1, but"),
        (["A"], "fewer than two members"),
    ],
)
def test_check_imset_reports_reason_when_vector_is_invalid(ones, reason):
    vector = CharacteristicImset.from_ones("ABCD", map(tuple, ones))
    assert reason in check_imset(vector).reason
    with pytest.raises(InputError, match="No DAG has this imset"):
        imset_dag(vector)


@pytest.mark.slow
def test_imsets_stay_sparse_with_thousands_of_variables():
    dag = create_random_dag(random.Random(0), 3000, 3)
    characteristic, standard = characteristic_imset(dag), standard_imset(dag)
    assert len(standard.entries) <= 6002
    assert characteristic.to_standard() == standard
    assert standard.to_characteristic() == characteristic
    assert standard_imset(imset_dag(characteristic)) == standard


def test_only_standard_imset_supports_many_parents():
    dag = Dag.from_arcs((f"cause {k}", "effect") for k in range(70))
    assert imset_dag(standard_imset(dag)) == dag
    for create_imset in lambda: characteristic_imset(dag), standard_imset(dag).to_characteristic:
        with pytest.raises(InputError, match="limit"):
            create_imset()
    single_entry = StandardImset.from_items(dag.variables, [(dag.variables, 1)])
    assert "sum to 1, not 0" in check_imset(single_entry).reason


def create_discrete_scores():
    rng = random.Random(3)
    arity = dict(zip("ABCDE", [2, 3, 2, 4, 3], strict=True))
    rows = [{name: min(rng.randrange(r), k % 5) for name, r in arity.items()} for k in range(90)]

    def count_rows(names):
        return Counter(tuple(row[name] for name in names) for row in rows).values()

    def count_cells(names):
        return math.prod(arity[name] for name in names)

    def compute_bic(child, parents):
        fit = [
            sum(n * math.log(n) for n in count_rows(names))
            for names in ((*parents, child), parents)
        ]
        return fit[0] - fit[1] - math.log(len(rows)) / 2 * (arity[child] - 1) * count_cells(parents)

    def compute_dirichlet(child, parents, prior):
        margin_prior = prior * arity[child]
        return sum(
            math.lgamma(n + prior) - math.lgamma(prior) for n in count_rows((*parents, child))
        ) - (
            sum(
                math.lgamma(n + margin_prior) - math.lgamma(margin_prior)
                for n in count_rows(parents)
            )
        )

    return {
        "bic": compute_bic,
        "bdeu": lambda child, parents: compute_dirichlet(
            child, parents, 1 / count_cells((*parents, child))
        ),
        "k2": lambda child, parents: compute_dirichlet(child, parents, 1),
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bic", "bdeu"])
def test_score_is_affine_in_imset_as_in_formula_2_2(name):
    local_score = create_discrete_scores()[name]
    vector = DataVector("ABCDE", local_score)
    for dag in random.Random(4).sample(enumerate_named_dags(5), 100):
        expected = sum(local_score(child, ps) for child, ps in dag.parents_by_name.items())
        assert vector.score(characteristic_imset(dag)) == pytest.approx(expected, abs=1e-8)
        assert vector.score(standard_imset(dag)) == pytest.approx(expected, abs=1e-8)


def test_data_vector_requires_score_equivalence():
    with pytest.raises(InputError, match="score-equivalent"):
        DataVector("ABCDE", create_discrete_scores()["k2"])["A", "D"]
