"""Reads the TOML knowledge file."""

import tomllib

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.files import FilePath, read_text
from distbn.options.knowledge import Knowledge

MAX_KNOWLEDGE_BYTES = 1 << 26


def read_knowledge(path: FilePath) -> Knowledge:
    text = read_text(path, MAX_KNOWLEDGE_BYTES)
    with add_error_location(path):
        if not text.strip():
            raise InputError("the file is empty. Add statements to it, or omit --knowledge.")
        try:
            statements = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"this is not valid TOML: {error}. Give each kind of statement once, with names "
                'in straight quotes, as in required = [["A", "B"], ["B", "C"]].'
            ) from None
        return Knowledge.from_mapping(statements)
