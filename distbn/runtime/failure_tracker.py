"""The retry limits for failed and lost tasks."""

from collections import Counter

from distbn.errors import DistbnError

_MAX_IDENTICAL_ERRORS = 3
_MAX_FAILED_ROUNDS = 8


class FailureTracker:
    """Raises `DistbnError` if tasks fail repeatedly, but tolerates any number of isolated losses.

    A released task may be leased again as a new object, so failures are not counted per task.
    """

    def __init__(self) -> None:
        self._error_counts: Counter[str] = Counter()
        self._failed_round_count = 0
        self._round_last_lease_id = -1

    def record_success(self) -> None:
        self._failed_round_count = 0

    def record_error(self, error: BaseException, lease_id: int, last_lease_id: int) -> None:
        if isinstance(error, DistbnError):
            raise error
        cause = f"{type(error).__name__}: {error}"
        self._error_counts[cause] += 1
        if self._error_counts[cause] >= _MAX_IDENTICAL_ERRORS:
            raise DistbnError(
                f"A task failed {_MAX_IDENTICAL_ERRORS} times with {cause}"
            ) from error
        self.record_loss(cause, lease_id, last_lease_id)

    def record_loss(self, cause: str, lease_id: int, last_lease_id: int) -> None:
        # Tasks that were leased concurrently, such as those of one large node, count as one round.
        if lease_id > self._round_last_lease_id:
            self._round_last_lease_id = last_lease_id
            self._failed_round_count += 1
        if self._failed_round_count >= _MAX_FAILED_ROUNDS:
            raise DistbnError(
                f"A task was lost {_MAX_FAILED_ROUNDS} consecutive times. Last cause: {cause}"
            )
