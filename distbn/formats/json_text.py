"""Validated JSON parsing, and line-oriented JSON output that is easy to read and to diff."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from distbn.errors import InputError


def parse_json(text: str) -> Any:
    try:
        content = json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            # A lone surrogate is valid JSON but cannot be encoded as UTF-8.
            _encode_compact(content).encode()
    except (ValueError, RecursionError) as error:
        raise InputError(f"The JSON is malformed ({error}). Correct it or copy it again.") from None
    return content


def parse_name_list(value: Any, key: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(f"{key!r} is {value!r:.60}. Expected a list of names, each in quotes.")
    return tuple(value)


def format_json(document: Mapping[str, Any]) -> str:
    """Write one line per top-level key. Infinity and NaN raise `ValueError`."""
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in document.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def format_indented_json(content: Any) -> str:
    """Put every value on its own line, and leave non-ASCII characters unescaped."""
    return json.dumps(content, ensure_ascii=False, indent=1) + "\n"


def format_json_listing(fields: Mapping[str, Any], key: str, items: Iterable[Any]) -> str:
    """Format an object of `fields`, followed by the list `key` with one line per item."""
    head = "".join(
        f" {_encode_compact(name)}: {_encode_compact(value)},\n" for name, value in fields.items()
    )
    body = ",".join(f"\n  {_encode_compact(item)}" for item in items)
    return f"{{\n{head} {_encode_compact(key)}: [{body}\n ]\n}}\n"


_encode_compact = json.JSONEncoder(ensure_ascii=False).encode
