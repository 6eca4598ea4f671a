import random

import numpy as np
import pytest

from distbn.errors import InputError
from distbn.formats.tables.binning import compute_cut_points
from distbn.options.table_options import TableOptions

RNG = random.Random(0)
GROUP = [RNG.choice("ab") for _ in range(200)]
AGE = [RNG.randint(18, 80) for _ in range(200)]
MASS = [RNG.gauss(70, 9) for _ in range(200)]


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,234.5", "-2", "1e3"], [1234.5, -2, 1000]),
        (["1.234,5", "2.000", "0,5"], [1234.5, 2000, 0.5]),
        (["1\xa0234,5", "\u22122"], [1234.5, -2]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["$12.50", "-$1,000"], [12.5, -1000]),
        (["12.5 %", "7%"], [12.5, 7]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1970-01-03", "1970-01-01T12:00"], [2, 0.5]),
        (["13/01/1970", "01/02/1970"], [12, 31]),
    ],
)
def test_load_parses_formatted_numbers_and_dates(load, texts, values):
    assert load({"x": texts}, continuous="x").cells == {"x": values}


@pytest.mark.parametrize(
    "texts",
    [["1_2", "3"], ["10²", "3"], ["$1", "€1"], ["5%", "0.05"], ["1,5", "2.5"], ["1.5", "<2"]],
)
def test_load_rejects_ambiguous_numbers(load, texts):
    with pytest.raises(InputError, match="is not a number"):
        load({"x": texts}, continuous="x")


def test_ambiguous_comma_is_resolved_by_other_columns_or_option(load):
    column = {"x": ["1,234", "2,500"]}
    with pytest.raises(InputError, match=r"'x'.*--decimal"):
        load(column, continuous="x")
    assert load(column, decimal=",").cells["x"] == [1.234, 2.5]
    assert load(column, decimal=".", continuous="x").cells["x"] == [1234, 2500]
    assert load(column | {"y": ["0,5", "1,5"]}).cells["x"] == [1.234, 2.5]


def test_load_rejects_ambiguous_dates(load):
    with pytest.raises(InputError, match="day and month"):
        load({"x": ["01/02/2024", "03/04/2024"]}, continuous="x")


@pytest.mark.parametrize(
    ("name", "values", "expected_type"),
    [
        ("grade", [age % 5 for age in AGE], str),
        ("zip", [f"{age:05}" for age in AGE], str),
        ("fault", [age % 30 for age in AGE], str),
        ("site_id", [100 + age % 15 for age in AGE], str),
        ("wave", [f"2024-01-0{age % 3 + 1}" for age in AGE], str),
        ("age", AGE, float),
        ("body mass index", AGE, float),
        ("amount_paid", RNG.sample(range(10**6), 200), float),
        ("COVID", AGE, float),
        ("income", [int(mass * 10_000) for mass in MASS], float),
        ("dose", [age % 2 + 0.5 for age in AGE], float),
        ("row", RNG.sample(range(200), 200), None),
        ("ticket", RNG.sample(range(10**6), 200), None),
        ("patientId", [1000 + i // 3 * 7 for i in range(200)], None),
        ("name", [f"P{i % 198}" for i in range(200)], None),
        ("visit", [f"{age % 28 + 1}/3/2024" for age in AGE], None),
        ("blank", [None] * 200, None),
    ],
)
def test_notes_report_inferred_type(load, name, values, expected_type):
    loaded = load({name: values, "g1": GROUP, "g2": GROUP[::-1], "g3": sorted(GROUP)})
    assert (type(loaded.cells[name][0]) if name in loaded.cells else None) is expected_type
    note_prefix = {str: "Read as categorical", float: "Read as continuous", None: "Excluded"}[
        expected_type
    ]
    assert any(note.startswith(note_prefix) and name in note for note in loaded.dataset.notes)


def test_integer_column_is_continuous_when_table_has_continuous_columns(load):
    table = {"rings": [age % 30 for age in AGE], "mass": MASS, "a": GROUP, "b": GROUP, "c": GROUP}
    assert load(table).cells["rings"] == table["rings"]


def test_identifier_column_is_kept_when_named_explicitly(load):
    table = {"row": range(200), "group": GROUP}
    assert list(load(table, categorical="all").cells) == ["group"]
    assert load(table, continuous=["row"]).cells["row"] == list(range(200))


def test_type_policy_sets_default_column_type(load):
    table = {"age": AGE, "grade": [age % 3 for age in AGE]}
    assert load(table, "categorical").cells["age"] == [str(age) for age in AGE]
    assert load(table, "continuous").cells == table
    assert len(set(load(table, "categorical", discretize="quantile:3").cells["age"])) == 3
    with pytest.raises(InputError, match=r"'mass'.*--discretize"):
        load({"mass": MASS}, "categorical")
    with pytest.raises(InputError, match=r"'group'.*--ignore"):
        load({"group": GROUP}, "continuous")


def test_options_resolve_column_names(load):
    table = {"a,b": [1, 2], "a": [1, 2], "b": [2, 1], "caf\u0065\u0301": [1, 1]}
    assert list(load(table, ignore="a,b").cells) == ["a", "b", "caf\u0065\u0301"]
    assert list(load(table, ignore='"a,b", b, café').cells) == ["a"]
    assert list(load(table, ignore="all", categorical="b").cells) == ["b"]
    with pytest.raises(InputError, match="Did you mean 'a'"):
        load(table, ignore="A")
    with pytest.raises(InputError, match="both name it"):
        load(table, ignore="a", weights="a")
    with pytest.raises(InputError, match="no column is left"):
        load(table, ignore="all")


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "mean"},
        {"discretize": "quantile"},
        {"discretize": "uniform:1"},
        {"decimal": ";"},
        {"categorical": "all", "continuous": "all"},
    ],
)
def test_table_options_error_names_option(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        TableOptions(**options)


def test_notes_report_duplicate_columns_and_similar_labels(load):
    copy = [{"a": "y", "b": "x"}[label] for label in GROUP]
    notes = load({"group": GROUP, "copy": copy, "typo": ["A", *GROUP[1:]]}).notes
    assert "group = copy." in notes
    assert "typo ('A' and 'a')" in notes


def test_missing_category_requires_discretize_for_continuous_column(load):
    table = {"x": [0.5, None, 1.5, 2.5, 3.5]}
    with pytest.raises(InputError, match="--discretize"):
        load(table, missing="category")
    cells = load(table, missing="category", discretize="uniform:2").cells["x"]
    assert cells == ["(-inf, 2]", "", "(-inf, 2]", "(2, inf)", "(2, inf)"]


def test_missing_cells_in_excluded_columns_drop_no_rows(load):
    table = {"id": [None, *(f"P{i}" for i in range(199))], "x": [None, *AGE[1:]], "group": GROUP}
    assert load(table, ignore="x", missing="drop").cells == {"group": GROUP}


def test_weights_and_interventions_stay_aligned_when_rows_dropped(load):
    text = "a,b,w,set\nx,p,0,a\nx,,1,b\ny,p,2.5,a; b\nz,q,3,NA\ny,q,1,b\n"
    loaded = load(text, weights="w", interventions="set", missing="drop")
    assert loaded.cells == {"a": ["y", "z", "y"], "b": ["p", "q", "q"]}
    assert loaded.dataset.weights.tolist() == [2.5, 3, 1]
    assert {v: rows.tolist() for v, rows in loaded.dataset.intervened.items()} == {
        0: [0],
        1: [0, 2],
    }


def test_load_rejects_numeric_intervention_targets(load):
    with pytest.raises(InputError, match=r"line 3.*experiment.*replace 2 by a, 3 by b\.$"):
        load("k,a,b,set\n1,x,p,\n2,y,q,2\n", interventions="set", ignore="k")


@pytest.mark.parametrize("weights", [[1, None], [1, np.inf], ["1", "many"], [0, 0]])
def test_load_rejects_invalid_weights(load, weights):
    with pytest.raises(InputError, match=r"column 'w'.*weight"):
        load({"a": ["x", "y"], "w": weights}, weights="w", missing="drop")


@pytest.mark.parametrize("method", ["quantile", "uniform"])
def test_cut_points_yield_nonempty_bins_and_treat_weights_as_counts(method):
    rng = np.random.default_rng(0)
    for _ in range(300):
        values = rng.geometric(rng.uniform(0.05, 0.9), rng.integers(1, 30)) * rng.choice(
            [-0.1, 0.1]
        )
        weights, bin_count = rng.integers(1, 4, len(values)), int(rng.integers(2, 7))
        cuts = compute_cut_points(values, weights.astype(float), method, bin_count)
        repeated = values.repeat(weights)
        assert cuts.tolist() == compute_cut_points(repeated, None, method, bin_count).tolist()
        assert np.bincount(cuts.searchsorted(values), minlength=len(cuts) + 1).all()
        assert (np.ptp(values) > 0) <= len(cuts) < bin_count
        if method == "quantile":
            quantiles = np.quantile(
                repeated, np.arange(1, bin_count) / bin_count, method="inverted_cdf"
            )
            if (
                len(set(quantiles)) == bin_count - 1
                and len(repeated) % bin_count
                and bin_count in (2, 3, 5)
            ):
                assert set(quantiles) - {values.max()} <= set(cuts)


@pytest.mark.parametrize(("rows", "width"), [(30, 6), (12_000, 6), (20, 60)])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_collinearity_error_names_only_dependent_columns(load, rows, width, offset):
    values = np.random.default_rng(0).normal(size=(rows, width))
    assert len(load(values + offset).cells) == width
    values[:, -1] = values[:, 1] * 0.3 + (width < rows) * values[:, 3]
    regressors = "'v1', 'v3'" if width < rows else "'v1'"
    with pytest.raises(InputError, match=f"'v{width - 1}' is .* of {regressors}, so"):
        load(values + offset)
    assert len(load(values + offset, "continuous").cells) == width
