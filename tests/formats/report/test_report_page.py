"""Browser tests of the reports of real runs."""

import csv
import json
import random
import re
import shutil

import pytest

import distbn
from tests.support.programs import EXAMPLE, write_hard_scores, write_scores

pytestmark = pytest.mark.browser

ONE_WORKER = {"runtime": distbn.RuntimeOptions(workers=1, runtime="local")}
MARKUP_NAMES = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "\"'><svg onload=alert(3)>",
    "</title></text></style>--><a href=x>",
    "{{ 7 * 7 }} &amp; $x$ \\",
    "__proto__",
    "Größe 身長 גובה",
    "back\u202ewards\x1b",
    "W" * 200,
]
DISPLAYED_NAMES = [*MARKUP_NAMES[:7], "back\\u202ewards\\x1b", MARKUP_NAMES[8]]


@pytest.fixture(scope="module")
def analysed_run(tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("analysed") / "run"
    distbn.bootstrap(EXAMPLE, 5, top=4, score="aic", max_parents=2, out=run_directory, **ONE_WORKER)
    distbn.margins(run_directory, **ONE_WORKER)
    return run_directory


def learn_tree(directory, variable_count):
    """Learn from scores in which the only candidate parent of variable v is v // 2."""
    tables = [{(): -2.0} | ({(v // 2,): -1.0} if v else {}) for v in range(variable_count)]
    distbn.learn(write_scores(directory / "tree.jkl", tables), out=directory / "run", **ONE_WORKER)
    return directory / "run"


def read_json(run_directory, name):
    return json.loads((run_directory / name).read_text())


def get_normalized_text(locator):
    return " ".join(locator.inner_text().split())


def get_table_rows(page, table):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(f"{table} tbody tr").evaluate_all(cells)


def parse_number(text):
    return float(text.replace(",", "").replace("\N{MINUS SIGN}", "-").removesuffix("%"))


def parse_endpoints(edge):
    return frozenset(edge.split()[::2])


def get_stroke_widths(page):
    drawn = page.locator(".edge").evaluate_all(
        """edges => edges.map(edge =>
            [edge.firstChild.textContent, getComputedStyle(edge.children[1]).strokeWidth])"""
    )
    return {
        parse_endpoints(title.split(",")[0]): float(width.removesuffix("px"))
        for title, width in drawn
    }


def is_readable(page, node):
    box, view = node.locator("rect").bounding_box(), page.locator("#view").bounding_box()
    return box["height"] >= 20 and all(
        view[start] <= box[start] and box[start] + box[size] <= view[start] + view[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_report_states_proved_optimum(open_report, analysed_run):
    page, result = open_report(analysed_run), read_json(analysed_run, "result.json")
    status_text = get_normalized_text(page.locator("#status"))
    assert get_normalized_text(page.locator("body")).startswith(
        "Proved optimal among all networks with up to 2 parents."
    )
    assert "all DAGs with at most 2 parents for each variable." in status_text
    displayed = [*map(parse_number, page.locator("#status dd").all_inner_texts())]
    assert displayed == pytest.approx([result["score"], result["bound"], 0], abs=1e-4)
    assert page.locator("#notes li").all_inner_texts() == result["notes"]
    assert page.locator("#progress svg").count() == 2
    assert all(is_readable(page, node) for node in page.locator(".node").all())


def test_report_shows_margin_and_frequency_per_edge(open_report, analysed_run):
    page = open_report(analysed_run)
    margins, resampled = (
        {frozenset(edge["between"]): edge for edge in read_json(analysed_run, name)["edges"]}
        for name in ("margins.json", "bootstrap.json")
    )
    table = get_table_rows(page, "#present")
    assert {parse_endpoints(row[0]) for row in table} == margins.keys()
    assert [parse_number(row[1]) for row in table] == sorted(parse_number(row[1]) for row in table)
    for edge, margin, reversal, *percentages, _ in table:
        stored_margin, stored_frequency = (
            margins[parse_endpoints(edge)],
            resampled.get(parse_endpoints(edge)),
        )
        assert parse_number(margin) == pytest.approx(stored_margin["adjacency_margin"], rel=0.005)
        assert bool(reversal) == ("→" in edge)
        assert parse_number(reversal or "0") == pytest.approx(
            stored_margin["reversal_margin"] or 0, rel=0.005
        )
        direction_keys = ["forward", "backward"][
            :: 1 if stored_frequency["between"] == edge.split()[::2] else -1
        ]
        expected = [
            100 * stored_frequency[key] for key in ("frequency", *direction_keys, "undirected")
        ]
        assert [*map(parse_number, percentages)] == pytest.approx(expected)
    assert {
        parse_endpoints(row[0]) for row in get_table_rows(page, "#absent-frequencies")
    } == resampled.keys() - margins.keys()
    assert [
        (parse_endpoints(row[0]), parse_number(row[1])) for row in get_table_rows(page, "#absent")
    ] == [
        (frozenset(edge["between"]), pytest.approx(edge["addition_margin"], rel=0.005))
        for edge in read_json(analysed_run, "margins.json")["absent"]
    ]
    for measure, edges, key in (
        ("margin", margins, "adjacency_margin"),
        ("frequency", resampled, "frequency"),
    ):
        page.select_option("#weight", measure)
        drawn = get_stroke_widths(page)
        in_order = [drawn[pair] for pair in sorted(drawn, key=lambda pair: edges[pair][key])]
        assert in_order == sorted(in_order)
        assert in_order[0] < in_order[-1]
        assert page.locator(".weight:visible").count() == len(table)
        assert page.locator(f".weight.{measure}:visible").count() == len(table)


def test_report_lists_differences_of_alternatives(open_report, analysed_run):
    alternatives = read_json(analysed_run, "result.json")["alternatives"]
    page = open_report(analysed_run)

    def get_orientations(alternative):
        graph = alternative["essential_graph"]
        arcs = {frozenset(arc): tuple(arc) for arc in graph["directed"]}
        return arcs | {frozenset(edge): "undirected" for edge in graph["undirected"]}

    best = get_orientations(alternatives[0])
    for row, ranked_class in zip(
        page.locator("#alternatives tbody tr").all(), alternatives, strict=True
    ):
        orientations = get_orientations(ranked_class)
        expected = {
            "Added": orientations.keys() - best.keys(),
            "Removed": best.keys() - orientations.keys(),
            "Reoriented": {
                pair
                for pair in orientations.keys() & best.keys()
                if orientations[pair] != best[pair]
            },
        }
        assert parse_number(row.locator("td").nth(1).inner_text()) == pytest.approx(
            ranked_class["score"]
        )
        assert {
            line.locator("b").inner_text(): {
                *map(parse_endpoints, line.locator(".chip").all_inner_texts())
            }
            for line in row.locator("p").all()
        } == {heading: pairs for heading, pairs in expected.items() if pairs}
    for edge, *_, count in get_table_rows(page, "#present"):
        assert int(count) == sum(
            parse_endpoints(edge) in get_orientations(ranked_class) for ranked_class in alternatives
        )


def test_report_claims_no_proof_when_run_stopped(open_report, tmp_path):
    scores = write_hard_scores(tmp_path / "hard.jkl")
    result = distbn.learn(scores, time_limit=0, out=tmp_path / "run", **ONE_WORKER)
    status_text = get_normalized_text(open_report(tmp_path / "run").locator("#status"))
    assert "Proved optimal" not in status_text
    assert "Stopped at the time limit" in status_text
    assert f"more than {result.gap:,.4f} above this one" in status_text


def test_report_states_graph_class_and_knowledge(open_report, tmp_path):
    knowledge = {"required": [["Season", "Weather"]], "max_parents": {"Mood": 1}}
    distbn.learn(EXAMPLE, knowledge=knowledge, out=tmp_path / "known", **ONE_WORKER)
    page = open_report(tmp_path / "known")
    assert "all DAGs on these variables, under --knowledge." in get_normalized_text(
        page.locator("#status")
    )
    assert page.locator("#options li").all_inner_texts() == [
        "knowledge: required (Season, Weather)",
        "knowledge: max parents Mood: 1",
    ]
    assert page.locator(".edge.oriented_by_knowledge").all_text_contents() == ["Season → Weather"]
    assert "directed by your knowledge" in get_normalized_text(page.locator(".legend"))
    chordal = distbn.GraphClass("chordal", max_clique=3)
    result = distbn.learn(EXAMPLE, graph_class=chordal, out=tmp_path / "chordal", **ONE_WORKER)
    page = open_report(tmp_path / "chordal")
    assert re.search(
        "all chordal graphs .*--max-clique 3", get_normalized_text(page.locator("#status"))
    )
    assert [tuple(row[0].split()) for row in get_table_rows(page, "#cliques")] == [
        *result.junction_tree.cliques
    ]


def test_report_shows_intervals_when_margins_inexact(open_report, analysed_run, tmp_path):
    run_directory = shutil.copytree(analysed_run, tmp_path / "run")
    margins = read_json(run_directory, "margins.json")
    cases = {"1.5 to 20": [1.5, 20], "≥ 2": [2, None], "∞": [None, None], "0": [0, 0]}
    for edge, interval in zip(margins["edges"], cases.values(), strict=False):
        edge["adjacency_interval"] = interval
    (run_directory / "margins.json").write_text(json.dumps(margins))
    page = open_report(run_directory)
    displayed = {parse_endpoints(row[0]): row[1] for row in get_table_rows(page, "#present")}
    assert [displayed[frozenset(edge["between"])] for edge in margins["edges"][:4]] == [*cases]
    assert "not solved within the limits" in get_normalized_text(page.locator("#edges"))


def test_report_shows_column_types_without_cell_values(open_report, tmp_path):
    rng = random.Random(0)
    lines = [f"{rng.random()},{rng.choice(['Ada', 'Bob', 'Cy'])}" for _ in range(60)]
    (table := tmp_path / "people.csv").write_text("\n".join(["height,who", *lines]))
    distbn.learn(table, out=tmp_path / "run", **ONE_WORKER)
    page = open_report(tmp_path / "run")
    assert get_table_rows(page, "#columns") == [
        ["continuous", "height"],
        ["categorical, 3 labels", "who"],
    ]
    assert "60 rows" in get_normalized_text(page.locator("header"))
    assert "Ada" not in page.content()
    assert tmp_path.name not in page.content()


def test_report_escapes_markup_in_names(open_report, analysed_run, tmp_path):
    table, run_directory = tmp_path / "<img src=x onerror=alert(4)>.csv", tmp_path / "run"
    with (
        EXAMPLE.open() as source_file,
        table.open("w", encoding="utf-8", newline="") as output_file,
    ):
        csv.writer(output_file).writerows([MARKUP_NAMES, *list(csv.reader(source_file))[1:]])
    options = distbn.TableOptions(categorical=MARKUP_NAMES[:4])
    distbn.bootstrap(table, 2, top=3, table=options, max_parents=2, out=run_directory, **ONE_WORKER)
    distbn.margins(run_directory, **ONE_WORKER)
    page = open_report(run_directory)
    assert page.locator("h1").inner_text() == table.name
    assert page.locator("summary bdi").all_text_contents() == DISPLAYED_NAMES
    assert page.locator(".node title").all_text_contents() == DISPLAYED_NAMES
    assert MARKUP_NAMES[0] in page.locator("#options").inner_text()
    assert page.locator("script").count() == 1
    assert page.locator("img, [onload], [onerror], a:not([href^='#'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for name in DISPLAYED_NAMES:
        page.fill("#search", name)
        page.press("#search", "Enter")
        assert page.locator(".selected title").text_content() == name


def test_content_security_policy_blocks_external_scripts_and_requests(browser, analysed_run):
    page = browser.new_page()
    page.goto(distbn.report(analysed_run).resolve().as_uri())
    violations = page.evaluate(
        """() => new Promise(resolve => {
            const refused = [];
            document.addEventListener("securitypolicyviolation", event => {
                if (refused.push(event.effectiveDirective) === 2) resolve(refused.sort());
            });
            const [script, image] = ["script", "img"].map(tag => document.createElement(tag));
            script.textContent = "window.ran = true";
            image.onerror = () => setTimeout(resolve, 5000, refused);
            image.src = "missing.png";
            document.body.append(script, image);
        })"""
    )
    assert violations == ["img-src", "script-src-elem"]
    assert page.evaluate("window.ran") is None
    page.close()


def test_report_supports_search_zoom_and_drag_with_400_variables(open_report, tmp_path):
    page = open_report(learn_tree(tmp_path, 400))
    node = page.locator(".node[data-variable='37']")
    assert not is_readable(page, node)
    page.fill("#search", "37")
    matches = [name for name in map(str, range(400)) if "37" in name]
    assert page.locator(".match text").all_text_contents() == matches
    assert page.locator("summary bdi:visible").all_text_contents() == matches
    page.press("#search", "Enter")
    assert is_readable(page, node)
    assert page.locator(".node:not(.faded) text").all_text_contents() == ["18", "37", "74", "75"]

    def get_centre():
        box = node.locator("rect").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    node.scroll_into_view_if_needed()
    (x, y), height = get_centre(), node.bounding_box()["height"]
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    taller = "([node, height]) => node.getBoundingClientRect().height > 1.2 * height"
    page.wait_for_function(taller, arg=[node.element_handle(), height])
    assert get_centre() == pytest.approx((x, y), abs=3)
    page.mouse.down()
    page.mouse.move(x - 30, y - 20, steps=2)
    page.mouse.up()
    assert get_centre() == pytest.approx((x - 30, y - 20), abs=3)
    page.click("details[open] a >> text='74'")
    assert is_readable(page, page.locator(".selected[data-variable='74']"))
    page.click("#fit")
    assert page.locator(".faded").count() == 0
    assert page.evaluate("view.scrollWidth <= view.clientWidth")
    assert page.evaluate("view.scrollHeight <= view.clientHeight")
    width = page.locator("#drawing").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#drawing").bounding_box()["width"] == pytest.approx(1.5 * width, abs=1)
    node.click()
    assert page.locator("details[open] summary bdi").inner_text() == "37"


def test_report_renders_graph_without_edges(open_report, tmp_path):
    run_directory = learn_tree(tmp_path, 1)
    distbn.margins(run_directory, **ONE_WORKER)
    page = open_report(run_directory)
    assert "This graph has no edges." in get_normalized_text(page.locator("#edges"))
    assert is_readable(page, page.locator(".node"))


def test_report_stays_navigable_when_graph_too_large_to_draw(open_report, tmp_path):
    page = open_report(learn_tree(tmp_path, 1001))
    assert "at most 1,000 variables" in get_normalized_text(page.locator("#too-large"))
    page.fill("#search", "500")
    page.press("#search", "Enter")
    assert sorted(page.locator("details[open] a").all_inner_texts()) == ["1000", "250"]
    page.click("details[open] a >> text='1000'")
    assert page.locator("details[open] summary bdi").inner_text() == "1000"
