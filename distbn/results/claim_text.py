"""The sentences that state what a result proves, for the summary, the report and a job's log."""

from dataclasses import dataclass

from distbn.model.scope import Scope
from distbn.results.result import Result, ResultStatus, SearchSpace
from distbn.text import format_count

STOP_MESSAGES = {
    "time_limit": "Stopped at the time limit",
    "memory_limit": "Stopped at the memory limit",
    "interrupted": "Interrupted",
}
_CLASS_NOUNS = {
    "dag": "networks",
    "chordal": "chordal networks",
    "forest": "forests",
    "tree": "spanning trees",
}


@dataclass(frozen=True, slots=True)
class ClaimText:
    """The fields are those of `Result`. `is_precomputed` means that the input is local scores."""

    status: ResultStatus
    gap: float | None
    network_proved: bool
    search_space: SearchSpace
    requested_max_parents: int | None
    is_precomputed: bool

    @classmethod
    def from_result(cls, result: Result) -> ClaimText:
        return cls(
            result.status,
            result.gap,
            result.network_proved,
            result.search_space,
            result.requested_max_parents,
            is_precomputed=result.table is None,
        )

    @property
    def headline(self) -> str:
        """What is proved. It contains "Proved optimal" only if the global gap is closed."""
        problem = self._describe_networks(self.requested_max_parents)
        stop_message = STOP_MESSAGES.get(self.status)
        if self.network_proved:
            suffix = f" {stop_message} during the analyses." if stop_message else ""
            return f"Proved optimal among {problem}.{suffix}"
        if self.status == "gap_reached":
            return f"Within {self.gap:.4f} of the best of {problem}."
        space = self.search_space
        limited = self._describe_networks(space.max_parents)
        limited += "; larger parent sets are not ruled out."
        if self.status == "search_space_optimal":
            return f"Best of {limited}"
        if self.status == "search_space_gap_reached":
            return f"Within {space.gap:.4f} of the best of {limited}"
        if space.gap <= 0 and space.max_parents:
            return f"{stop_message}: best of {limited}"
        return f"{stop_message}: the best network found is not proved optimal."

    @property
    def excludes_unscored_sets(self) -> bool:
        """Whether the global bound, and not the search alone, completed the proof."""
        is_limited = self.search_space.max_parents not in (None, self.requested_max_parents)
        return self.network_proved and is_limited and not self.is_precomputed

    def _describe_networks(self, max_parents: int | None) -> str:
        space = self.search_space
        text = f"all {_CLASS_NOUNS.get(space.graph_class, f'{space.graph_class} networks')}"
        if self.is_precomputed:
            text += " made of the given parent sets"
        if max_parents is not None:
            text += f"{',' * self.is_precomputed} with up to {format_count(max_parents, 'parent')}"
        return f"{text} under {', '.join(space.restricted_by)}" if space.restricted_by else text


def format_scope(subject: str, scope: Scope) -> str:
    """Return the sentence that states the scope of an analysis. `subject` is a plural noun."""
    if scope is Scope.REQUESTED_PROBLEM:
        return f"{subject} hold for every parent set that the options allow."
    return f"{subject} hold only for the search space; larger parent sets could change them."
