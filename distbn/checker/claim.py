"""The score, the bounds and the status that `result.json` claims."""

import math
from collections.abc import Sequence

from distbn.checker.errors import require_condition
from distbn.checker.result_fields import JsonObject, decode_number, decode_parent_sets
from distbn.model.scope import Scope

_SEARCH_SPACE_STATUSES = {
    "optimal": "search_space_optimal",
    "gap_reached": "search_space_gap_reached",
}
_VERSION_1_STATUSES = (*_SEARCH_SPACE_STATUSES, "time_limit", "memory_limit", "interrupted")
_STATUSES = {1: _VERSION_1_STATUSES, 2: (*_VERSION_1_STATUSES, *_SEARCH_SPACE_STATUSES.values())}


class Claim:
    """A claim that is consistent in itself, with the meanings of format version 2.

    `bounds` has the claimed bound of each scope, except for a null one. `optimal_scopes` are those
    in which the DAG `parents` is claimed to be optimal. `is_request_covered` states whether the
    search space is the requested problem.
    """

    def __init__(self, result: JsonObject, names: Sequence[str], is_request_covered: bool) -> None:
        version, self.status = result["format_version"], result["status"]
        require_condition(
            type(version) is int and version in _STATUSES,
            f"The result has the unknown format_version {version!r}.",
        )
        require_condition(
            self.status in _STATUSES[version], f"The result has the unknown status {self.status!r}."
        )
        self.parents = decode_parent_sets(result, names)
        self.score = decode_number(result["score"], "score")
        self.bounds: dict[Scope, float] = {}
        self.optimal_scopes: set[Scope] = set()
        if version == 1:
            self._read_version_1(result, is_request_covered)
        else:
            self._read_version_2(result)
        if self.status == "search_space_optimal":
            self.optimal_scopes.add(Scope.SEARCH_SPACE)
        self._check_consistency()

    @property
    def scope(self) -> Scope:
        """The scope for which the outcome that `status` names is claimed."""
        is_local = self.status in _SEARCH_SPACE_STATUSES.values()
        has_global_bound = Scope.REQUESTED_PROBLEM in self.bounds
        return Scope.REQUESTED_PROBLEM if has_global_bound and not is_local else Scope.SEARCH_SPACE

    def check_score(self, score: float, tolerance: float) -> None:
        """`score` is the DAG's recomputed score."""
        require_condition(
            abs(score - self.score) <= tolerance + math.ulp(score),
            f"The DAG scores {score}, but the result states {self.score}.",
        )

    def check_bound(
        self, scope: Scope, score: float, proved_bound: float, tolerance: float
    ) -> None:
        """Compare the claims for `scope` with the recomputed `score` and the `proved_bound`."""
        description = scope.value.replace("_", " ")
        proved = f"only the bound {proved_bound}" if proved_bound < math.inf else "no bound for it"
        bound = self.bounds[scope]
        if scope in self.optimal_scopes:
            require_condition(
                proved_bound <= score + tolerance,
                f"The DAG is not proved optimal in the {description}: it scores {score}, "
                f"and the certificate proves {proved}.",
            )
            require_condition(
                bound <= self.score + tolerance,
                f"The result claims that its DAG is optimal in the {description}, "
                f"but states a gap of {bound - self.score}.",
            )
        require_condition(
            proved_bound <= bound + tolerance + math.ulp(bound),
            f"The bound {bound} on the {description} is not proved: "
            f"the certificate proves {proved}.",
        )

    def _read_version_1(self, result: JsonObject, is_request_covered: bool) -> None:
        """`bound`, `status` and `network_proved` refer to the search space."""
        require_condition(
            "bound" not in result["search_space"],
            "The result has search_space.bound, but its format_version is 1.",
        )
        bound = self.bounds[Scope.SEARCH_SPACE] = self._decode_bound(result, "")
        if is_request_covered:
            self.bounds[Scope.REQUESTED_PROBLEM] = bound
        if _decode_network_proved(result):
            self.optimal_scopes.update(self.bounds)
        if not is_request_covered:
            self.status = _SEARCH_SPACE_STATUSES.get(self.status, self.status)

    def _read_version_2(self, result: JsonObject) -> None:
        search_space = result["search_space"]
        self.bounds[Scope.SEARCH_SPACE] = self._decode_bound(search_space, "search_space.")
        if result["bound"] is not None or result["gap"] is not None:
            self.bounds[Scope.REQUESTED_PROBLEM] = self._decode_bound(result, "")
        if _decode_network_proved(result):
            self.optimal_scopes.update(Scope)

    def _decode_bound(self, fields: JsonObject, prefix: str) -> float:
        bound, gap = (decode_number(fields[key], prefix + key) for key in ("bound", "gap"))
        require_condition(
            self.score <= bound,
            f"The result's {prefix}bound {bound} is below its score {self.score}.",
        )
        require_condition(
            gap == bound - self.score,
            f"The result's {prefix}gap is {gap}, but bound - score is {bound - self.score}.",
        )
        return bound

    def _check_consistency(self) -> None:
        search_space_bound = self.bounds[Scope.SEARCH_SPACE]
        bound = self.bounds.get(Scope.REQUESTED_PROBLEM, math.inf)
        require_condition(
            search_space_bound <= bound,
            f"The result's bound {bound} is below its search_space.bound {search_space_bound}.",
        )
        require_condition(
            self.optimal_scopes <= self.bounds.keys()
            and (bound < math.inf or self.status != "gap_reached"),
            f"The result's bound is null, which contradicts its status {self.status!r} "
            "or its network_proved.",
        )
        require_condition(
            search_space_bound < bound or self.status not in _SEARCH_SPACE_STATUSES.values(),
            f"The result's status is {self.status!r}, but its gap equals its search_space.gap.",
        )


def _decode_network_proved(result: JsonObject) -> bool:
    is_proved, status = result["network_proved"], result["status"]
    require_condition(
        is_proved is True or (is_proved is False and status != "optimal"),
        f"The result's network_proved is {is_proved!r}, which is not valid "
        f"with the status {status!r}.",
    )
    return is_proved
