"""Random numbers for kernels, with caller-owned state so that runs are reproducible."""

import numpy as np

from distbn.arrays import Words
from distbn.compiled.kernel import subroutine


def create_random_state(seed: int) -> Words:
    """Return the state that `draw_uniform` and `draw_integer` advance."""
    return np.array([seed % 2**64], np.uint64)


@subroutine
def mix_bits(word: np.uint64) -> np.uint64:
    """Scramble a word: the output step of SplitMix64 (Steele, Lea and Flood, 2014)."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@subroutine
def draw_uniform(state: Words) -> float:
    """Draw from [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(mix_bits(state[0]) >> np.uint64(11))) * 2.0**-53


@subroutine
def draw_integer(state: Words, limit: int) -> int:
    """Draw an integer from [0, `limit`)."""
    return int(draw_uniform(state) * limit)
