import pytest

from distbn.errors import InputError
from distbn.graphs.dag import Dag


def test_from_arcs_builds_parents_and_arcs():
    dag = Dag.from_arcs([("b", "a"), ("c", "a"), ("b", "a")], "abcd")
    assert dag.parents == ((1, 2), (), (), ())
    assert dag.arcs == (("b", "a"), ("c", "a"))
    assert dag.sort_topologically()[-1] == 0
    graph = dag.to_networkx()
    assert (list(graph), set(graph.edges)) == (list("abcd"), set(dag.arcs))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Dag.from_arcs(["ab", "bc", "ca", "cd"]), "'a' -> 'b' -> 'c' -> 'a' form a cycle"),
        (lambda: Dag.from_arcs(["aa"]), "'a' -> 'a' form a cycle"),
        (
            lambda: Dag.from_arcs([("rian", "crop")], ["rain", "crop"]),
            "'rian'. Did you mean 'rain'",
        ),
        (lambda: Dag(("a", "a"), ((), ())), "'a' is named twice"),
        (lambda: Dag(("a", "b"), ((),)), "one parent set for each"),
        (lambda: Dag(("a", "b"), ((2,), ())), "ascending indices"),
        (lambda: Dag(("a", "b", "c"), ((2, 1), (), ())), "ascending indices"),
    ],
)
def test_invalid_dag_raises_input_error(build, message):
    with pytest.raises(InputError, match=message):
        build()
