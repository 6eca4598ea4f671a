import json
import re

import pytest

from distbn.cli.views.statistics import append_statistics
from distbn.model.statistics import PluginStatistics, Statistics
from tests.support.programs import EXAMPLE, run_distbn, write_scores
from tests.support.reference import create_random_scores

COUNTER_KEYS = ["scored_sets", "kept_sets", "nodes", "lp_solves", "lp_iterations", "effort"]


def run_with_statistics(*arguments, cwd):
    run = run_distbn(*arguments, "--workers=1", "--statistics", cwd=cwd)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_statistics_table_lists_plugins_in_node_loop_order():
    plugins = {
        "ClusterSeparator": PluginStatistics("separator", 12, 3_400_000, 1200),
        "OrderSearch": PluginStatistics("heuristic", 3, 500, 1),
    }
    assert append_statistics(["summary"], Statistics(2304, 61, 1, 13, 450, 9_000_000, plugins)) == [
        "summary",
        "",
        "Statistics (effort is a deterministic count of work, in units of about 1 ns)",
        "  parent sets scored      2,304",
        "  parent sets kept           61",
        "  nodes                       1",
        "  LP solves                  13",
        "  LP iterations             450",
        "  search effort       9,000,000",
        "",
        "  plug-in           kind       calls     effort  found",
        "  OrderSearch       heuristic      3        500      1  solution",
        "  ClusterSeparator  separator     12  3,400,000  1,200  cuts",
    ]


@pytest.mark.slow
def test_learn_json_adds_statistics_and_leaves_result_file_unchanged(tmp_path):
    output = json.loads(
        run_with_statistics("learn", EXAMPLE, "--json", "--out", "run", cwd=tmp_path)
    )
    statistics = output.pop("statistics")
    assert output == json.loads((tmp_path / "run" / "result.json").read_text())
    assert list(statistics) == [*COUNTER_KEYS, "plugins"]
    assert statistics["scored_sets"] > statistics["kept_sets"] > 0
    assert statistics["kept_sets"] == output["search_space"]["parent_sets"]


@pytest.mark.slow
def test_learn_prints_same_counters_in_table_and_json(tmp_path):
    source = write_scores(tmp_path / "a.jkl", create_random_scores(0, 30, set_count=30))
    statistics = json.loads(run_with_statistics("learn", source, "--json", cwd=tmp_path))[
        "statistics"
    ]
    summary, table = run_with_statistics("learn", source, cwd=tmp_path).split("\nStatistics")
    assert "Proved optimal" in summary
    counters = re.findall(r"(?m)^  [\w ]*[a-z] +([\d,]+)$", table)
    assert counters == [f"{statistics[key]:,}" for key in COUNTER_KEYS]
    assert min(statistics["nodes"], statistics["lp_solves"], statistics["lp_iterations"]) > 0
    assert {"heuristic", "separator"} <= {plugin["kind"] for plugin in statistics["plugins"]}
    for plugin in statistics["plugins"]:
        values = " +".join(f"{plugin[key]:,}" for key in ("calls", "effort", "found"))
        assert re.search(rf"(?m)^  {plugin['name']} [a-z ]+{values}  [a-z]", table)


@pytest.mark.slow
def test_resume_prints_statistics_of_its_invocation(tmp_path):
    source = write_scores(tmp_path / "a.jkl", create_random_scores(0, 30, set_count=30))
    run_with_statistics("learn", source, "--time-limit=0", "--out", "run", cwd=tmp_path)
    output = json.loads(run_with_statistics("resume", "run", "--json", cwd=tmp_path))
    assert output["status"] == "optimal"
    assert output["statistics"]["nodes"] > 0
