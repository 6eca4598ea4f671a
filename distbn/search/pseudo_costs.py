"""The objective drops that strong branching has measured for each arc, on any worker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.search.subproblem import Decision


@dataclass(frozen=True, slots=True)
class PseudoCosts:
    """Per trial: a decision's code, and its objective drop per unit of excluded weight."""

    codes: Ints
    drops: Floats

    def merge_trials(self, newer: PseudoCosts, max_count: int) -> PseudoCosts:
        return PseudoCosts(
            np.concatenate((self.codes, newer.codes))[-max_count:],
            np.concatenate((self.drops, newer.drops))[-max_count:],
        )

    def estimate_drops(self, decisions: Sequence[Decision]) -> tuple[Floats, Ints]:
        """Return each decision's mean drop, or the overall mean if untried, and its trial count."""
        order, codes = np.argsort(self.codes, kind="stable"), _encode_decisions(decisions)
        starts, ends = np.searchsorted(self.codes[order], (codes, codes + 1))
        sums, counts = np.concatenate(([0.0], np.cumsum(self.drops[order]))), ends - starts
        overall_mean = (sums[-1] + 1e-6) / len(sums)
        return np.where(counts, (sums[ends] - sums[starts]) / counts.clip(1), overall_mean), counts


def create_pseudo_costs(decisions: Sequence[Decision], drops: Floats) -> PseudoCosts:
    return PseudoCosts(_encode_decisions(decisions), drops)


def _encode_decisions(decisions: Sequence[Decision]) -> Ints:
    codes = [parent << 32 | child << 1 | is_present for parent, child, is_present in decisions]
    return np.array(codes, np.int64)


NO_PSEUDO_COSTS = create_pseudo_costs([], np.zeros(0))
