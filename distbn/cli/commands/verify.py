"""`distbn verify`."""

from typing import TYPE_CHECKING

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import MovedInputOption, RunDirectoryArgument
from distbn.cli.options.resources import MemoryOption, RuntimeFlags
from distbn.cli.views.text import escape_unprintable, format_score, print_output
from distbn.text import format_count

if TYPE_CHECKING:
    from distbn.results.verification import Verification

_COVERAGE_MESSAGES = {
    "file": "Every parent set in the score file was checked.",
    "enumeration": "Every parent set in the search space was rescored, without pruning.",
    "scorer": "The kept parent sets were rescored. The pruning of the others is trusted.",
}


def run_command(
    run_directory: RunDirectoryArgument,
    runtime: RuntimeFlags,
    source: MovedInputOption = None,
    memory: MemoryOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a run's result against its certificate and its input. Exits 1 if it is invalid."""
    from distbn.api.verify import verify

    verification = verify(
        run_directory, source=source, memory=memory, runtime=runtime.build_options()
    )
    print_output(verification.to_json() if as_json else format_verification(verification))
    if not verification.valid:
        raise typer.Exit(1)


def format_verification(verification: Verification) -> list[str]:
    if verification.parent_sets_from is None:
        return [f"Invalid. {escape_unprintable(str(verification.reason))}"]
    return [
        *_format_claims(verification),
        f"Scope: {verification.scope}. Tolerance: {verification.tolerance:.2g}.",
        _COVERAGE_MESSAGES[verification.parent_sets_from],
    ]


def _format_claims(verification: Verification) -> list[str]:
    """Return the statement for the verification's scope, then any other for the other scope."""
    score, global_bound = verification.score, verification.global_bound
    search_space_bound, size = verification.search_space_bound, verification.covered_max_parents
    assert score is not None
    assert search_space_bound is not None
    scored = f"The network scores {format_score(score)}"
    if verification.network_proved:
        return [f"Valid: proved optimal. {scored}, and none in the requested problem scores more."]
    is_best = verification.status == "search_space_optimal"
    local_claim = (
        f"with up to {format_count(size, 'parent')} per variable"
        if size is not None
        else "in the search space"
    ) + (" scores more" if is_best else f" scores above {format_score(search_space_bound)}")
    global_claim = (
        None
        if global_bound is None
        else f"in the requested problem scores above {format_score(global_bound)}"
    )
    if verification.scope == "search_space":
        return [
            f"Valid for the search space only. {scored}, and none {local_claim}; "
            "larger parent sets are not ruled out.",
            f"No network {global_claim}."
            if global_claim
            else "No bound is proved for the requested problem.",
        ]
    assert global_bound is not None
    gap = format_score(global_bound - score)
    lines = [f"Valid bound, with a gap of {gap}. {scored}, and none {global_claim}."]
    return lines if search_space_bound == global_bound else [*lines, f"No network {local_claim}."]
