"""The solver's and the checker's Gaussian scores on ill-conditioned tables."""

import math
import pickle
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest

import distbn
from distbn.checker.formulas import FormulaScorer
from distbn.errors import InputError
from distbn.formats.tables.collinearity import validate_linear_independence
from distbn.networks.regression import fit_regressions
from distbn.options.score_spec import ScoreSpec
from distbn.scores.factory import create_scorers
from distbn.scores.gaussian import scatter, triple_double
from tests.support.exact_scores import (
    compute_tolerance,
    create_dataset,
    create_exact_scorer,
    create_ill_conditioned_values,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KINDS = ["total", "millions", "chain", "offsets", "units"]


def list_subsets(members):
    return [subset for size in range(len(members) + 1) for subset in combinations(members, size)]


def create_score_functions(dataset, name):
    """Return the solver's and the checker's score of a child and its parents."""
    scorers, checker = create_scorers(dataset, ScoreSpec(name)), FormulaScorer(dataset, name, 1.0)
    return (
        lambda child, parents: scorers.score_families(child, np.int32([parents])).values[0],
        lambda child, parents: checker(child, parents).value,
    )


def assert_scores_exact(dataset, name, children=(0, 2, 4)):
    compute_exact = create_exact_scorer(dataset, name)
    functions = create_score_functions(dataset, name)
    sample_size = dataset.row_count if dataset.weights is None else dataset.weights.sum()
    for child in children:
        for parents in list_subsets([v for v in range(len(dataset.columns)) if v != child]):
            expected = compute_exact(child, parents)
            tolerance = compute_tolerance(expected, sample_size)
            actual = [compute_score(child, parents) for compute_score in functions]
            assert actual == pytest.approx([expected] * 2, rel=0, abs=tolerance), (child, parents)


def create_decimal_total(row_count=40, offset=0):
    """Column 2 is the sum of columns 0 and 1 in decimal digits, but not in binary."""
    cents = np.random.default_rng(0).integers(1, 10**4, (4, row_count)) + offset
    cents[2] = cents[0] + cents[1]
    return cents / 100


@pytest.mark.parametrize("name", ["bic", "bge"])
@pytest.mark.parametrize("noise", [1e-3, 1e-6, 1e-9, 1e-13])
@pytest.mark.parametrize("kind", KINDS)
def test_scores_match_exact_reference(kind, noise, name):
    assert_scores_exact(create_dataset(create_ill_conditioned_values(kind, noise)), name)


@pytest.mark.parametrize(("name", "is_mixed"), [("aic", False), ("bge", False), ("loglik", True)])
@pytest.mark.parametrize(
    ("kind", "noise"), [("offsets", 1e-3), ("millions", 1e-7), ("chain", 1e-12)]
)
def test_scores_match_exact_reference_when_weighted_and_intervened(kind, noise, name, is_mixed):
    dataset = create_dataset(
        create_ill_conditioned_values(kind, noise),
        np.arange(60) % 2 if is_mixed else None,
        weights=np.random.default_rng(1).uniform(0.1, 3, 60) * 1e5,
        intervened={2: np.arange(9), 4: np.arange(35)},
    )
    assert_scores_exact(dataset, name, children=(2, 4))


@pytest.mark.parametrize("scale", [1, 1e7, 1e14, 1e20, 1e100])
@pytest.mark.parametrize("row_count", [3, 30])
def test_bge_matches_exact_reference_when_columns_are_dependent(scale, row_count):
    values = create_ill_conditioned_values("total", 0, row_count=row_count) * scale
    values[3] = values[0]
    assert_scores_exact(create_dataset(values), "bge", children=(3,))


def test_scores_match_exact_reference_when_configurations_differ_in_magnitude():
    values, codes = create_ill_conditioned_values("total", 1e-9), np.arange(60) % 2
    values[:, codes == 1] *= 1e-170
    assert_scores_exact(create_dataset(values, codes), "bic", children=(2,))


def test_scores_match_exact_reference_when_rows_span_several_blocks():
    values = create_ill_conditioned_values("total", 1e-12, row_count=4500)
    assert_scores_exact(create_dataset(values[:3]), "bic", children=(2,))


@pytest.mark.parametrize("noise", [0.01, 0.015, 0.03])
def test_scores_match_exact_reference_when_values_repeat(noise):
    values = np.random.default_rng(0).integers(0, 2, (2, 1000)) * 0.1
    values[1] = values[0] + noise * values[1]
    assert_scores_exact(create_dataset(values), "bic", children=(1,))


def test_scores_match_exact_reference_when_product_cache_is_small(monkeypatch):
    monkeypatch.setattr(scatter, "_MAX_CACHED_PRODUCTS", 2)
    assert_scores_exact(create_dataset(create_ill_conditioned_values("chain", 1e-9)), "bic", (3,))


@pytest.mark.parametrize("offset", [0, 10**9])
@pytest.mark.parametrize("is_mixed", [False, True])
def test_exact_fit_is_excluded_with_all_supersets(offset, is_mixed):
    dataset = create_dataset(
        create_decimal_total(40, offset), np.arange(40) % 2 if is_mixed else None
    )
    for compute_score in create_score_functions(dataset, "bic"):
        for child in range(3):
            for parents in list_subsets([v for v in range(len(dataset.columns)) if v != child]):
                is_exact_fit = {0, 1, 2} <= {child, *parents}
                assert (compute_score(child, parents) == -math.inf) == is_exact_fit


def test_dependent_parent_adds_only_its_penalty():
    dataset = create_dataset(create_decimal_total())
    expected = create_exact_scorer(dataset, "aic")(3, (0, 1)) - 1
    for compute_score in create_score_functions(dataset, "aic"):
        for parents in permutations(range(3)):
            assert compute_score(3, parents) == pytest.approx(expected, rel=0, abs=1e-9)


def test_family_is_excluded_only_when_rows_do_not_exceed_coefficients():
    dataset = create_dataset(np.random.default_rng(0).normal(size=(7, 5)))
    for compute_score in create_score_functions(dataset, "bic"):
        for parents in list_subsets(range(1, 7)):
            assert math.isfinite(compute_score(0, parents)) == (len(parents) < 4)


def test_solver_and_checker_agree_near_the_rounding_floor():
    exclusions = []
    for noise in np.geomspace(2e-15, 5e-14, 25):
        dataset = create_dataset(create_ill_conditioned_values("total", noise))
        actual, expected = (f(2, (0, 1, 4)) for f in create_score_functions(dataset, "bic"))
        assert actual == pytest.approx(expected, rel=0, abs=1e-8)
        exclusions.append(actual == -math.inf)
    assert exclusions[0]
    assert not exclusions[-1]


def test_scorer_pickle_omits_rows_when_table_is_well_conditioned():
    dataset = create_dataset(np.random.default_rng(0).normal(size=(4, 5000)))
    assert len(pickle.dumps(create_scorers(dataset, ScoreSpec()))) < 5000


def test_time_estimate_rises_when_sets_need_higher_precision():
    well_conditioned, ill_conditioned = (
        create_scorers(create_dataset(create_ill_conditioned_values("chain", noise)), ScoreSpec())
        .scorers[0]
        .estimate_seconds(3, 5)
        for noise in (1, 1e-7)
    )
    assert ill_conditioned > 5 * well_conditioned


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bic", "bge"])
@pytest.mark.parametrize(
    ("kind", "noise"), [("millions", 1e-7), ("chain", 1e-10), ("total", 1e-13)]
)
def test_learn_matches_brute_force_over_exact_scores(kind, noise, name):
    values = create_ill_conditioned_values(kind, noise, seed=2)
    compute_exact = create_exact_scorer(create_dataset(values), name)
    best_scores = {
        (child, candidates): max(compute_exact(child, s) for s in list_subsets(candidates))
        for child in range(5)
        for candidates in list_subsets([v for v in range(5) if v != child])
    }
    optimum = max(
        sum(best_scores[child, tuple(sorted(order[:index]))] for index, child in enumerate(order))
        for order in permutations(range(5))
    )
    result = distbn.learn(values.T, score=name, runtime=distbn.RuntimeOptions(workers=1))
    assert result.status == "optimal"
    assert (result.score, result.bound) == pytest.approx((optimum, optimum), rel=0, abs=2e-6)


@pytest.mark.parametrize("name", ["bic", "bge"])
@pytest.mark.parametrize("row_count", [4, 60])
@pytest.mark.parametrize("kind", KINDS)
def test_fit_bound_is_finite_and_covers_every_family(kind, row_count, name):
    dataset = create_dataset(create_ill_conditioned_values(kind, 1e-13, row_count=row_count))
    scorer = create_scorers(dataset, ScoreSpec(name)).scorers[0]
    bounds = scorer.create_fit_bound(dataset, np.full(5, 4))
    for child in range(5):
        for parents in list_subsets([v for v in range(5) if v != child]):
            score = scorer.score_families(child, np.int32([parents])).values[0]
            assert (
                score
                <= bounds.per_variable[child] - bounds.penalties[child, len(parents)]
                < math.inf
            )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("noise", [1e-3, 1e-7, 1e-13])
def test_reader_accepts_nearly_collinear_columns(kind, noise):
    columns = create_dataset(create_ill_conditioned_values(kind, noise)).columns
    assert validate_linear_independence("table", columns) is None


@pytest.mark.parametrize("row_count", [8, 500, 30_000])
def test_reader_rejects_total_written_with_15_digits(row_count):
    values = create_ill_conditioned_values("total", 0, row_count=row_count) + 12
    rounded = [[float(f"{value:.15g}") for value in column] for column in values]
    with pytest.raises(InputError, match=r"'v2' is .* of 'v0', 'v1', so"):
        validate_linear_independence("table", create_dataset(rounded).columns)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("noise", [1e-4, 1e-13])
@pytest.mark.parametrize("child", [2, 4])
def test_fitted_deviation_matches_exact_likelihood(kind, noise, child):
    values, parents = create_ill_conditioned_values(kind, noise), [0, 1, 6 - child]
    deviation = fit_regressions(list(values[[*parents, child]]), None, None, 1)[0][0, -1]
    expected = create_exact_scorer(create_dataset(values), "loglik")(child, parents)
    actual = -60 * (math.log(deviation) + (1 + math.log(2 * math.pi)) / 2)
    assert actual == pytest.approx(expected, rel=0, abs=1e-8)


def test_fit_gives_dependent_parent_a_zero_coefficient():
    values = create_decimal_total()
    intercept, first, second, deviation = fit_regressions(list(values[[0, 1, 3]]), None, None, 1)[
        0
    ][0]
    expected = [intercept, first, second, 0, deviation]
    assert fit_regressions(list(values), None, None, 1)[0][0] == pytest.approx(expected, rel=1e-10)


def test_triple_sum_is_exact_to_45_digits():
    rng = np.random.default_rng(0)
    for a, b in (rng.normal(size=(50, 2, 3)) * [1, 1e-17, 1e-34]).tolist():
        total = triple_double.normalise_triple(triple_double.add_triples(a, b))
        assert abs(sum(map(Fraction, total)) - sum(map(Fraction, a + b))) < 1e-45
