"""A vectorised tokenizer, which parses millions of tokens without a Python loop."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from distbn.arrays import Floats, Ints, SmallInts

_MAX_PADDED_WIDTH = 32
_BATCH_TOKEN_COUNT = 1 << 14
_WIDTH_MASKS = np.array([(1 << 8 * width) - 1 for width in range(9)], "<u8")


class Tokens:
    """The whitespace-separated tokens of a text, indexed from 0.

    Nonempty line i has `line_lengths[i]` tokens, starting at token `line_starts[i]`.
    """

    def __init__(self, text: bytes) -> None:
        self._text = b"".join((b"\n", text, b"\n" * _MAX_PADDED_WIDTH))
        self._bytes = np.frombuffer(self._text, np.uint8)
        is_token_byte = self._bytes > ord(" ")
        boundaries = np.flatnonzero(is_token_byte[1:] != is_token_byte[:-1])
        boundaries += 1
        self._starts, self._ends = boundaries[::2], boundaries[1::2]
        is_newline = self._bytes == ord("\n")
        next_tokens = (
            boundaries.searchsorted(np.flatnonzero(is_newline[1:] < is_newline[:-1]), "right") + 1
        ) // 2
        counts = np.diff(next_tokens, append=len(self._starts))
        self.line_starts: Ints = next_tokens[counts > 0]
        self.line_lengths: Ints = counts[counts > 0]

    def get_token(self, index: int) -> bytes:
        return self._text[self._starts[index] : self._ends[index]]

    def get_line_number(self, index: int) -> int:
        """Return the 1-based line number of token `index`, counting empty lines too."""
        return self._text.count(b"\n", 0, self._starts[index])

    def parse_floats(self, indices: Ints) -> Floats:
        """Parse the tokens at `indices` as correctly rounded floats; NaN if not numeric."""
        batches = np.split(indices, range(_BATCH_TOKEN_COUNT, len(indices), _BATCH_TOKEN_COUNT))
        return np.concatenate(
            [_parse_float_batch(self._gather_tokens(batch).tolist()) for batch in batches]
        )

    def find_indices(self, indices: Ints, vocabulary: list[bytes]) -> SmallInts:
        """Return each token's index in `vocabulary`, whose entries are distinct, or -1."""
        starts, widths = self._starts[indices], self._ends[indices]
        widths -= starts
        if max(int(widths.max(initial=0)), *map(len, vocabulary)) > 8:
            index_by_token = {entry: i for i, entry in enumerate(vocabulary)}
            tokens = self._gather_tokens(indices).tolist()
            return np.array([index_by_token.get(token, -1) for token in tokens], np.int32)
        # A token of up to 8 bytes is compared as one 64-bit integer.
        vocabulary_keys = np.array(vocabulary, "S8").view("<u8")
        keys = np.ndarray(len(self._text) - 7, "<u8", self._text, strides=(1,))[starts]
        keys &= _WIDTH_MASKS[widths]
        # Use a lookup table only if it is small, or smaller than the token array. For three-digit
        # tokens it has 4M entries.
        if vocabulary_keys.max() < max(1 << 16, len(keys)):
            lookup_table = np.full(int(vocabulary_keys.max()) + 2, -1, np.int32)
            lookup_table[vocabulary_keys] = np.arange(len(vocabulary_keys))
            return lookup_table.take(keys.view(np.int64), mode="clip")
        order = np.argsort(vocabulary_keys).astype(np.int32)
        matches = order.take(vocabulary_keys[order].searchsorted(keys), mode="clip")
        matches[vocabulary_keys[matches] != keys] = -1
        return matches

    def _gather_tokens(self, indices: Ints) -> NDArray[Any]:
        starts, ends = self._starts[indices], self._ends[indices]
        width = int((ends - starts).max(initial=1))
        if width > _MAX_PADDED_WIDTH:
            spans = zip(starts.tolist(), ends.tolist(), strict=True)
            return np.array([self._text[start:end] for start, end in spans], object)
        padded = sliding_window_view(self._bytes, width)[starts]
        padded *= np.tri(width + 1, width, -1, np.uint8).take(ends - starts, axis=0)
        return padded.view(f"S{width}").ravel()


def _parse_float_batch(tokens: list[bytes]) -> Floats:
    # `float` would accept 1_5 as 15.
    if b"_" not in b"".join(tokens):
        with suppress(ValueError):
            return np.fromiter(map(float, tokens), np.float64, len(tokens))
    return np.array([_parse_float(token) for token in tokens])


def _parse_float(token: bytes) -> float:
    try:
        return np.nan if b"_" in token else float(token)
    except ValueError:
        return np.nan
