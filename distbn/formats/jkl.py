"""Local scores in the `.jkl` format of Jaakkola et al. (2010).

The first line is the number of variables. Each variable has a heading `name count`, then `count`
lines `score size parent...`. A token that starts with `#` begins a comment.
"""

import hashlib
import re
from pathlib import Path

import numpy as np

from distbn.arrays import Bools, Floats, Ints, SmallInts
from distbn.errors import InputError
from distbn.formats.files import (
    FilePath,
    decode_utf8,
    read_bytes,
    validate_new_path,
    write_new_file,
)
from distbn.formats.jkl_names import restore_names, save_names
from distbn.formats.tokenizer import Tokens
from distbn.model.families import Families, build_families
from distbn.model.local_scores import Coverage, LocalScores
from distbn.options.score_definition import PRECOMPUTED_SCORE

MAX_JKL_BYTES = 1 << 30
# Sums of scores must stay finite.
MAX_SCORE = 1e100
_COMMENT = re.compile(rb"#(?<!\S#)[^\n]*")


def read_jkl(path: FilePath) -> LocalScores:
    """Read every parent set of a plain or gzipped file, without pruning any."""
    data = read_bytes(path, MAX_JKL_BYTES)
    variables, families = _JklParser(data, path).parse()
    variables, name_notes = restore_names(Path(path), data, variables)
    note = f"The result covers only the {families.family_count:,} parent sets in the score file."
    return LocalScores(
        variables, families, PRECOMPUTED_SCORE.name, Coverage(None), (note, *name_notes)
    )


def write_jkl(local_scores: LocalScores, path: FilePath) -> None:
    """Create `path` with scores at full precision and variables numbered from 0.

    Other solvers accept neither comments nor arbitrary names, so the names go in a sidecar file.
    """
    validate_new_path(path)
    data = _format_families(local_scores.families)
    save_names(Path(path), data, local_scores.variables)
    write_new_file(path, data)


def _format_families(families: Families) -> bytes:
    """Place all tokens in one array, since joining line by line is several times slower."""
    variable_count, sizes = families.variable_count, np.diff(families.starts)
    numerals = np.array([f" {number}" for number in range(variable_count + 1)], object)
    first_tokens = families.starts[:-1] + 2 * np.arange(families.family_count)
    tokens = np.empty(len(families.parents) + 2 * families.family_count, object)
    tokens[first_tokens] = [f"\n{score!r}" for score in families.scores.tolist()]
    tokens[first_tokens + 1] = numerals[sizes]
    tokens[_concatenate_ranges(first_tokens + 2, sizes)] = numerals[families.parents]
    bounds = families.starts[families.offsets] + 2 * families.offsets
    blocks = [
        f"\n{v} {set_count}" + "".join(tokens[bounds[v] : bounds[v + 1]].tolist())
        for v, set_count in enumerate(np.diff(families.offsets).tolist())
    ]
    return f"{variable_count}{''.join(blocks)}\n".encode()


def _concatenate_ranges(starts: Ints, sizes: Ints) -> Ints:
    """Concatenate `range(start, start + size)` for each pair of `starts` and `sizes`."""
    indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    indices += np.arange(len(indices))
    return indices


class _JklParser:
    """Validates and parses one file. A `line` is an index into the nonempty lines."""

    def __init__(self, data: bytes, path: FilePath) -> None:
        data = data if data.isascii() else decode_utf8(data, path).encode()
        if b"\n" not in data:
            data = data.replace(b"\r", b"\n")
        self._path = path
        self._tokens = Tokens(_COMMENT.sub(b"", data) if b"#" in data else data)

    def parse(self) -> tuple[tuple[str, ...], Families]:
        headings = self._find_headings()
        names = list(headings)
        heading_lines = np.array(list(headings.values()))
        set_counts = np.diff(heading_lines, append=len(self._tokens.line_starts)) - 1
        lines = _concatenate_ranges(heading_lines + 1, set_counts)
        child = np.repeat(np.arange(len(names), dtype=np.int32), set_counts)
        sizes = self._parse_sizes(lines)
        scores = self._parse_scores(lines)
        parents = self._parse_parents(lines, child, sizes, names)
        self._validate_distinct_families(lines, child, sizes, parents)
        variables = tuple(name.decode() for name in names)
        return variables, build_families(len(names), child, scores, sizes, parents)

    def _find_headings(self) -> dict[bytes, int]:
        """Map each variable's name to its heading line, by following the declared set counts."""
        line_count = len(self._tokens.line_starts)
        if not line_count:
            raise InputError(f"{self._path}: the file is empty. Expected local scores.")
        variable_count = self._parse_count(0, 1, "the number of variables")
        if not variable_count:
            raise self._create_error(0, "there are no variables")
        headings: dict[bytes, int] = {}
        line, expected = 1, "a variable's name and its number of parent sets"
        while len(headings) < variable_count:
            if line == line_count:
                cause = f"the file ends after {len(headings)} of {variable_count} variables"
                raise self._create_error(line - 1, cause)
            set_count = self._parse_count(line, 2, expected)
            name = self._tokens.get_token(self._tokens.line_starts[line])
            if name in headings:
                raise self._create_error(line, f"variable {_quote_token(name)} is listed twice")
            if not set_count:
                raise self._create_error(line, f"variable {_quote_token(name)} has no parent sets")
            headings[name] = line
            declared_sets = f"the {set_count} parent sets declared for {_quote_token(name)}"
            if line + set_count >= line_count:
                cause = f"the file ends after {line_count - line - 1} of {declared_sets}"
                raise self._create_error(line_count - 1, cause)
            line += set_count + 1
            expected = f"a variable's name and its number of parent sets after {declared_sets}"
        if line < line_count:
            raise self._create_error(
                line, f"the file continues after {declared_sets}, the last variable"
            )
        return headings

    def _parse_count(self, line: int, token_count: int, expected: str) -> int:
        last_token = self._tokens.get_token(
            self._tokens.line_starts[line] + self._tokens.line_lengths[line] - 1
        )
        if (
            self._tokens.line_lengths[line] != token_count
            or not last_token.isdigit()
            or len(last_token) > 18
        ):
            raise self._create_error(line, f"expected {expected}")
        return int(last_token)

    def _parse_sizes(self, lines: Ints) -> Ints:
        sizes = self._tokens.line_lengths[lines] - 2
        cause = "expected a score, a number of parents and that many parents"
        self._raise_if_any(sizes < 0, lines, cause)
        numerals = [b"%d" % size for size in range(sizes.max() + 1)]
        declared_sizes = self._tokens.find_indices(self._tokens.line_starts[lines] + 1, numerals)
        self._raise_if_any(declared_sizes != sizes, lines, cause)
        return sizes

    def _parse_scores(self, lines: Ints) -> Floats:
        scores = self._tokens.parse_floats(self._tokens.line_starts[lines])
        cause = f"the score is not a finite number between -{MAX_SCORE:g} and {MAX_SCORE:g}"
        self._raise_if_any(~(np.abs(scores) <= MAX_SCORE), lines, cause)
        return scores

    def _parse_parents(
        self, lines: Ints, child: SmallInts, sizes: Ints, names: list[bytes]
    ) -> SmallInts:
        """Return the concatenated parent indices, ascending within each line."""
        indices = _concatenate_ranges(self._tokens.line_starts[lines] + 2, sizes)
        parents = self._tokens.find_indices(indices, names)
        entry_lines = np.repeat(lines, sizes)
        if parents.min(initial=0) < 0:
            entry = parents.argmin()
            name = _quote_token(self._tokens.get_token(indices[entry]))
            raise self._create_error(
                entry_lines[entry], f"the parent {name} is not one of the variables"
            )
        self._raise_if_any(
            parents == np.repeat(child, sizes), entry_lines, "a variable is its own parent"
        )
        keys = entry_lines * len(names) + parents
        if (keys[1:] <= keys[:-1]).any():
            keys.sort()
            self._raise_if_any(keys[1:] == keys[:-1], entry_lines, "a parent is repeated")
            parents = (keys - entry_lines * len(names)).astype(np.int32)
        return parents

    def _validate_distinct_families(
        self, lines: Ints, child: SmallInts, sizes: Ints, parents: SmallInts
    ) -> None:
        """Reject duplicate families. Compare additive hashes first, and members on a collision."""
        child_keys, parent_keys = _create_hash_keys(2 * (int(child[-1]) + 1)).reshape(2, -1)
        prefix_sums = np.zeros(len(parents) + 1, np.int64)
        np.cumsum(parent_keys.take(parents), out=prefix_sums[1:])
        ends = np.cumsum(sizes)
        sums = prefix_sums[ends] - prefix_sums[ends - sizes] + child_keys.take(child)
        sorted_sums = np.sort(sums)
        duplicate_sums = sorted_sums[1:][sorted_sums[1:] == sorted_sums[:-1]]
        seen = set()
        for f in np.flatnonzero(np.isin(sums, duplicate_sums)) if len(duplicate_sums) else ():
            family = (child[f], *parents[ends[f] - sizes[f] : ends[f]])
            if family in seen:
                raise self._create_error(
                    lines[f], "this parent set is listed twice for its variable"
                )
            seen.add(family)

    def _raise_if_any(self, is_invalid: Bools, lines: Ints, cause: str) -> None:
        if is_invalid.any():
            raise self._create_error(lines[is_invalid.argmax()], cause)

    def _create_error(self, line: int, cause: str) -> InputError:
        line_number = self._tokens.get_line_number(self._tokens.line_starts[line])
        return InputError(
            f"{self._path}, line {line_number}: {cause}. Correct the file or write the scores "
            "again."
        )


def _create_hash_keys(count: int) -> Ints:
    """Return `count` pseudo-random integers, without the slow import of `numpy.random`."""
    return np.frombuffer(hashlib.shake_128().digest(8 * count), np.int64)


def _quote_token(token: bytes) -> str:
    return repr(token.decode()[:40])
