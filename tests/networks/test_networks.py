from dataclasses import replace

import numpy as np
import pytest

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset
from distbn.networks.fitting import fit_network
from distbn.networks.network import DiscreteNode, GaussianNode, Network
from distbn.networks.sampling import draw_columns

# Children come before their parents, so that sampling must find an order.
MIXED = Network(
    Dag.from_arcs(["xy", "ay", "by", "ab"], "yxba"),
    (
        GaussianNode(np.arange(6.0), np.linspace(-2, 3, 6)[:, None], np.linspace(0.5, 1, 6)),
        GaussianNode(np.array([1.0]), np.empty((1, 0)), np.array([2.0])),
        DiscreteNode(("p", "q", "r"), np.array([[0.2, 0.3, 0.5], [0.6, 0.25, 0.15]])),
        DiscreteNode(("u", "v"), np.array([[0.4, 0.6]])),
    ),
)


def build_dataset(columns, **options):
    named = zip(MIXED.dag.variables, MIXED.build_layout().labels, columns, strict=True)
    return Dataset(
        tuple(
            CategoricalColumn(name, labels, values) if labels else ContinuousColumn(name, values)
            for name, labels, values in named
        ),
        **options,
    )


def build_categorical_dataset(**columns):
    return Dataset(
        tuple(
            CategoricalColumn(
                name, tuple(map(str, range(max(codes) + 1))), np.array(codes, np.uint8)
            )
            for name, codes in columns.items()
        )
    )


def get_parameters(node):
    if isinstance(node, DiscreteNode):
        return node.probabilities
    return np.column_stack([node.intercepts, node.coefficients, node.deviations])


def assert_parameters_equal(actual, expected, tolerance=1e-9):
    for first, second in zip(actual.nodes, expected.nodes, strict=True):
        np.testing.assert_allclose(get_parameters(first), get_parameters(second), atol=tolerance)


def test_fit_recovers_parameters_from_large_sample():
    assert_parameters_equal(
        fit_network(build_dataset(draw_columns(MIXED, 200_000, 0)), MIXED.dag), MIXED, 0.03
    )


@pytest.mark.parametrize("count", [500, 200_000])
def test_fit_uses_least_squares_per_configuration(count):
    y, x, b, a = columns = draw_columns(MIXED, count, 1)
    node = fit_network(build_dataset(columns), MIXED.dag).nodes[0]
    rows = (b == 2) & (a == 0)
    slope, intercept = np.polyfit(x[rows], y[rows], 1)
    deviation = np.std(y[rows] - slope * x[rows])
    np.testing.assert_allclose(get_parameters(node)[4], [intercept, slope, deviation])


def test_weights_count_as_repeated_rows():
    columns = draw_columns(MIXED, 40, 2)
    weights = np.random.default_rng(0).integers(1, 4, 40)
    weighted = fit_network(build_dataset(columns, weights=weights.astype(float)), MIXED.dag, ess=2)
    repeated = fit_network(build_dataset([c.repeat(weights) for c in columns]), MIXED.dag, ess=2)
    assert_parameters_equal(weighted, repeated)


def test_fit_excludes_intervened_rows():
    columns = draw_columns(MIXED, 600, 3)
    intervened_rows = np.arange(200)
    actual = fit_network(
        build_dataset(columns, intervened={0: intervened_rows, 2: intervened_rows}), MIXED.dag
    )
    observed_nodes = fit_network(
        build_dataset([column[200:] for column in columns]), MIXED.dag
    ).nodes
    all_row_nodes = fit_network(build_dataset(columns), MIXED.dag).nodes
    assert_parameters_equal(
        actual,
        replace(
            actual, nodes=(observed_nodes[0], all_row_nodes[1], observed_nodes[2], all_row_nodes[3])
        ),
    )
    randomised = fit_network(build_dataset(columns, intervened={1: np.arange(600)}), MIXED.dag)
    assert_parameters_equal(randomised, replace(actual, nodes=all_row_nodes))
    assert "'x' in every row" in randomised.notes[0]


def test_regression_is_invariant_to_offset_and_scale():
    rng = np.random.default_rng(4)
    small, large, noise = rng.integers(-500, 500, (3, 300)) / 64
    columns = {"s": small * 1e-12, "l": large + 1e9, "c": np.full(300, 0.1)}
    columns["y"] = 2 * small - large + noise
    dataset = Dataset(tuple(ContinuousColumn(*item) for item in columns.items()))
    node = fit_network(dataset, Dag.from_arcs(["sy", "ly", "cy"])).nodes[3]
    expected = np.linalg.lstsq(np.column_stack([small, large, np.ones(300)]), columns["y"])[0]
    np.testing.assert_allclose(
        node.coefficients[0], [expected[0] * 1e12, expected[1], 0], atol=1e-12
    )


def test_fit_uses_pooled_regression_when_rows_are_too_few():
    dataset = build_categorical_dataset(g=[0, 0, 0, 1])
    dataset = Dataset((*dataset.columns, ContinuousColumn("y", np.array([5.0, 5.0, 5.0, 9.0]))))
    actual = fit_network(dataset, Dag.from_arcs(["gy"]))
    np.testing.assert_allclose(get_parameters(actual.nodes[1]), [[5, 0], [6, 3**0.5]])
    assert "too few rows for 'y'" in actual.notes[0]


def test_fit_estimates_probabilities_with_and_without_smoothing():
    dataset = build_categorical_dataset(a=[0, 0, 0, 1, 1], b=[0, 0, 0, 0, 1], c=[0, 0, 1, 1, 0])
    dag = Dag.from_arcs(["ac", "bc"])
    actual = fit_network(dataset, dag)
    np.testing.assert_allclose(actual.nodes[2].probabilities[:, 0], [2 / 3, 0.5, 0, 1])
    assert "never occur for 'c'" in actual.notes[0]
    smoothed = fit_network(dataset, dag, ess=8).nodes[2]
    np.testing.assert_allclose(smoothed.probabilities[:, 0], [3 / 5, 0.5, 1 / 3, 2 / 3])


def test_fit_rejects_invalid_input():
    with pytest.raises(InputError, match="continuous 'x' cannot be its parent"):
        fit_network(build_dataset(draw_columns(MIXED, 50, 0)), Dag.from_arcs(["xa"]))
    wide = build_categorical_dataset(**{f"v{k}": [0, 1] for k in range(70)})
    with pytest.raises(InputError, match="Give 'v0' fewer parents"):
        fit_network(wide, Dag.from_arcs((f"v{k}", "v0") for k in range(1, 70)))
    with pytest.raises(InputError, match="--ess"):
        fit_network(wide, Dag.from_arcs([]), ess=-1)


@pytest.mark.parametrize("arity", [5, 300])
def test_sampling_is_reproducible_and_skips_zero_probabilities(arity):
    probabilities = np.zeros((1, arity))
    probabilities[0, [1, -2]] = 0.33, 0.66
    node = DiscreteNode(tuple(map(str, range(arity))), probabilities)
    network = Network(Dag(("a",), ((),)), (node,))
    (drawn,) = draw_columns(network, 30_000, 5)
    assert set(drawn) == {1, arity - 2}
    assert (drawn == 1).mean() == pytest.approx(1 / 3, abs=0.01)
    assert (drawn == draw_columns(network, 30_000, 5)[0]).all()
    assert (drawn != draw_columns(network, 30_000, 6)[0]).any()
