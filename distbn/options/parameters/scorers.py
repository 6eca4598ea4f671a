"""Tuning constants of the scorers."""

from typing import NamedTuple


class CountingParameters(NamedTuple):
    # Sorting and merging equal rows is worthwhile only if many families are scored.
    merges_rows: bool = True
    # Variables up to this arity get one bitset per category.
    max_bitset_arity: int = 33
    max_bitset_cells: int = 4096
    # Counting by rows is faster once segments times arity reaches this multiple of the row count.
    bitset_work_per_row: int = 6
    # Blocks of bitsets whose counts on a set's base are cached. A power of two uses all of them.
    cached_block_count: int = 64
    initial_partition_depth: int = 4
    # Terms are tabulated for this many parameter values, and for cell weights below the maximum.
    term_slot_count: int = 256
    max_tabulated_weight: int = 1 << 14
    # The cost estimate for a set size averages over this many sample sets.
    probe_count: int = 6
    # Conditional entropies are bounded from the heaviest rows that fit in this many cells.
    max_entropy_cells: int = 2_000_000


class GaussianParameters(NamedTuple):
    # The scatter matrices of intervened children are cached up to this size.
    max_cached_bytes: int = 1 << 28
    # Upper bounds invert one matrix per intervened child, unless that takes this many operations.
    max_inversion_steps: float = 3e10
    # In mixed data with more continuous columns, families are fitted in chunks of this size.
    max_chunk_columns: int = 64
    # Up to this many columns, the rows are discarded if no set needs higher precision.
    max_condition_columns: int = 200


class ScorerParameters(NamedTuple):
    counting: CountingParameters = CountingParameters()
    gaussian: GaussianParameters = GaussianParameters()


DEFAULT_SCORER_PARAMETERS = ScorerParameters()
# For scoring a few given families: preparation is faster, and each family is slower.
FEW_FAMILIES_PARAMETERS = ScorerParameters(counting=CountingParameters(merges_rows=False))
