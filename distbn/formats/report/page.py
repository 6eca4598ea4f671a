"""Renders the Jinja templates. All values are escaped except the SVGs, the CSS and the script."""

import base64
import hashlib
import math
from importlib import resources

import jinja2
from markupsafe import Markup

from distbn.errors import InputError
from distbn.formats.graphs import layout
from distbn.formats.report import edges, text
from distbn.formats.report.chart import render_progress_charts
from distbn.formats.report.content import ReportContent
from distbn.formats.report.drawing import render_graph_svg
from distbn.graphs.variable_index import VariableIndex
from distbn.options.score_registry import resolve_score_label
from distbn.results.claim_text import format_scope
from distbn.results.run_status import has_separate_bounds
from distbn.text import format_count

REPORT_PREAMBLE = "<!DOCTYPE html>\n<!-- Written by distbn report. -->\n"


def render_report(report: ReportContent) -> str:
    annotated_edges = edges.annotate_edges(report)
    sorted_edges = edges.sort_by_strength(annotated_edges)
    incident_edges: dict[str, list[edges.AnnotatedEdge]] = {
        name: [] for name in report.graph.variables
    }
    for edge in reversed(sorted_edges) if report.margins or report.bootstrap else annotated_edges:
        incident_edges[edge.tail].append(edge)
        incident_edges[edge.head].append(edge)
    try:
        drawing = Markup(render_graph_svg(report.graph, annotated_edges))
    except InputError:
        drawing = None
    script = _read_asset("report.js")
    page = _create_environment().get_template("page.html")
    return REPORT_PREAMBLE + page.render(
        report=report,
        summary=report.summary,
        claim=report.summary.claim,
        score_definition=resolve_score_label(report.summary.claim.search_space.score),
        edges=sorted_edges,
        incident_edges=incident_edges,
        variable_indices=VariableIndex(report.graph.variables),
        scales=edges.build_legend_scales(report),
        absent_frequencies=edges.collect_absent_frequencies(report),
        compute_edge_changes=edges.compute_edge_changes,
        drawing=drawing,
        max_drawn_variables=layout.MAX_DRAWN_VARIABLES,
        max_drawn_edges=layout.MAX_DRAWN_EDGES,
        charts=[*map(Markup, render_progress_charts(report.history))] if report.history else [],
        has_separate_bounds=has_separate_bounds(report.history),
        style=_read_asset("report.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("distbn.formats.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: text.escape_unprintable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_difference": text.format_difference,
        "format_count": format_count,
        "format_integer": "{:,}".format,
        "format_loss": text.format_loss,
        "format_scope": format_scope,
        "format_score": text.format_score,
        "format_percentage": text.format_percentage,
    }
    environment.tests |= {"exact": lambda loss: loss.low == loss.high, "finite": math.isfinite}
    return environment


def _read_asset(name: str) -> Markup:
    return Markup(
        (resources.files("distbn.formats.report") / "templates" / name).read_text("utf-8")
    )
