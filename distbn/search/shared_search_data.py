"""The cuts and pseudo-costs that the nodes of one component share."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate

from distbn.model.cuts import Cut
from distbn.options.parameters.scheduling import SchedulingParameters
from distbn.search.pseudo_costs import NO_PSEUDO_COSTS, PseudoCosts
from distbn.search.serialized_cuts import SerializedCuts


@dataclass(frozen=True, slots=True)
class SharedSearchData:
    """`cut_batches` hold cuts that recently had a multiplier, newest first."""

    cut_batches: tuple[SerializedCuts, ...] = ()
    pseudo_costs: PseudoCosts = NO_PSEUDO_COSTS

    def decode_cuts(self, max_count: int) -> tuple[Cut, ...]:
        return tuple(cut for batch in self.cut_batches for cut in batch)[:max_count]

    def merge_data(
        self, newer: SharedSearchData, parameters: SchedulingParameters
    ) -> SharedSearchData:
        batches = [batch for batch in (*newer.cut_batches, *self.cut_batches) if batch]
        last_index = bisect_left(list(accumulate(map(len, batches))), parameters.max_shared_cuts)
        return SharedSearchData(
            tuple(batches[: last_index + 1]),
            self.pseudo_costs.merge_trials(newer.pseudo_costs, parameters.max_shared_trials),
        )


NO_SHARED_DATA = SharedSearchData()
