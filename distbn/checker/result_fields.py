"""Strict decoding of the values in `result.json`."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from distbn.checker.errors import InvalidCertificateError, require_condition
from distbn.model.families import ParentSets

type JsonObject = Mapping[str, Any]


def parse_result(content: bytes) -> JsonObject:
    """Reject NaN, infinities and duplicate keys, on which JSON parsers disagree."""
    return json.loads(
        content,
        parse_constant=_parse_finite_number,
        parse_float=_parse_finite_number,
        object_pairs_hook=_build_object,
    )


def decode_number(value: object, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidCertificateError(f"The result's {key} is {value!r}, which is not a number.")
    return float(value)


def decode_parent_sets(result: JsonObject, names: Sequence[str]) -> ParentSets:
    require_condition(
        result["variables"] == list(names),
        "The result's 'variables' differ from the variables of the input.",
    )
    parents, indices = result["parents"], {name: index for index, name in enumerate(names)}
    require_condition(
        parents.keys() == indices.keys(),
        "The keys of the result's 'parents' differ from the variables of the input.",
    )
    for name, members in parents.items():
        require_condition(
            isinstance(members, list) and len(indices.keys() & members) == len(members),
            f"The result's parents of {name!r} are not a list of distinct variables.",
        )
    return tuple(tuple(sorted(indices[parent] for parent in parents[name])) for name in names)


def check_field(actual: object, expected: object, key: str) -> None:
    """Types must match too, so `true` does not equal 1."""
    require_condition(
        json.dumps(actual, sort_keys=True) == json.dumps(expected, sort_keys=True),
        f"The result's {key} is {_truncate_text(repr(actual))}, "
        f"but the expected value is {_truncate_text(repr(expected))}.",
    )


def _truncate_text(text: str, max_length: int = 200) -> str:
    return text if len(text) <= max_length else f"{text[:max_length]}..."


def _parse_finite_number(text: str) -> float:
    require_condition(math.isfinite(float(text)), f"The result has the non-finite number {text}.")
    return float(text)


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    require_condition(len(content) == len(pairs), "An object in the result has a duplicate key.")
    return content
