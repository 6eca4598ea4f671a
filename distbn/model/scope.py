"""The two sets of DAGs that a claim can be about."""

from enum import StrEnum


class Scope(StrEnum):
    """The search space is the part of the requested problem whose parent sets were scored."""

    SEARCH_SPACE = "search_space"
    REQUESTED_PROBLEM = "requested_problem"
