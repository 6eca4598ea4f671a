"""Parses DOT (graphviz.org/doc/info/lang.html) into nodes and edges with attributes.

Graphviz's parser needs system libraries, and does not limit the edges that a short text expands to.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from distbn.errors import InputError

MAX_DOT_EDGES = 1_000_000
_MAX_NESTING_DEPTH = 100
_KEYWORDS = ("strict", "graph", "digraph", "subgraph", "node", "edge")
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TOKEN = re.compile(
    r"(?:[ \t\r\n]|//[^\n]*|#[^\n]*|/\*.*?\*/)*+"
    rf"(?:(?P<name>[{_LETTER}][{_LETTER}0-9]*|-?(?:\.[0-9]+|[0-9]+\.?[0-9]*))"
    r'|"(?P<quoted>(?:[^"\\]|\\.)*+)"|(?P<symbol>->|--|.|\Z))',
    re.DOTALL,
)
_ANGLE_BRACKET = re.compile("[<>]")
# Other escape sequences are kept, since their meaning depends on the attribute.
_ESCAPES = {'\\"': '"', "\\\n": ""}

type Attributes = dict[str, str]


class DotGraph(NamedTuple):
    name: str | None
    is_directed: bool
    nodes: dict[str, Attributes]
    edges: list[tuple[str, str, Attributes]]


def parse_dot_syntax(text: str) -> DotGraph:
    """Parse the first graph in `text`."""
    return _DotParser(text).parse_graph()


@dataclass(slots=True)
class _SubgraphScope:
    """A graph or subgraph. A named subgraph can be reopened."""

    defaults: dict[str, Attributes] = field(default_factory=dict)
    members: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, _SubgraphScope] = field(default_factory=dict)


class _DotParser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _tokenize(text)
        self._kind, self._lexeme, self._offset = next(self._tokens)
        self._scopes = [_SubgraphScope()]
        self._nodes: dict[str, Attributes] = {}
        self._edges: dict[object, tuple[str, str, Attributes]] = {}
        self._edge_count = 0
        self._is_strict = self._accept_token("strict")
        self._edge_operator = "->" if self._kind == "digraph" else "--"

    def parse_graph(self) -> DotGraph:
        self._expect_token("digraph" if self._edge_operator == "->" else "graph")
        name = None if self._kind == "{" else self._parse_id()
        self._parse_body()
        return DotGraph(name, self._edge_operator == "->", self._nodes, [*self._edges.values()])

    def _parse_body(self) -> None:
        self._expect_token("{")
        while not self._accept_token("}"):
            if self._kind in ("graph", "node", "edge"):
                defaults = self._scopes[-1].defaults.setdefault(self._kind, {})
                self._expect_token(self._kind)
                defaults.update(self._parse_attributes())
            elif self._kind in ("{", "subgraph"):
                self._parse_chain(None)
            else:
                name = self._parse_id()
                if self._accept_token("="):
                    self._parse_id()
                else:
                    self._parse_chain(name)
            self._accept_token(";")

    def _parse_chain(self, first_id: str | None) -> None:
        """Parse a node or edge statement. `first_id` is its first ID, if already consumed."""
        endpoints = [self._parse_endpoint(first_id)]
        while self._accept_token(self._edge_operator):
            endpoints.append(
                self._parse_endpoint(None if self._kind in ("{", "subgraph") else self._parse_id())
            )
        explicit_attributes = self._parse_attributes()
        if len(endpoints) == 1 and first_id is not None:
            for node in endpoints[0]:
                self._nodes[node] = self._nodes[node] | explicit_attributes
        attributes = self._resolve_defaults("edge") | explicit_attributes
        for tails, heads in pairwise(endpoints):
            self._edge_count += len(tails) * len(heads)
            if self._edge_count > MAX_DOT_EDGES:
                raise InputError(
                    f"At line {self._get_line_number()}, the graph exceeds the limit of "
                    f"{MAX_DOT_EDGES:,} edges. Use a subgraph."
                )
            for tail, head in product(tails, heads) if tails and heads else ():
                pair = (tail, head) if self._edge_operator == "->" else frozenset((tail, head))
                key = pair if self._is_strict else len(self._edges)
                stored_tail, stored_head, stored_attributes = self._edges.get(
                    key, (tail, head, None)
                )
                self._edges[key] = (
                    stored_tail,
                    stored_head,
                    attributes
                    if stored_attributes is None
                    else stored_attributes | explicit_attributes,
                )

    def _parse_endpoint(self, first_id: str | None) -> Collection[str]:
        """Parse a node list that starts with `first_id`, or a subgraph if that is None."""
        if first_id is not None:
            nodes = [self._declare_node(first_id)]
            while self._accept_token(","):
                nodes.append(self._declare_node(self._parse_id()))
            return nodes
        scope = _SubgraphScope()
        if self._accept_token("subgraph") and self._kind != "{":
            scope = self._scopes[-1].subgraphs.setdefault(self._parse_id(), scope)
        if len(self._scopes) > _MAX_NESTING_DEPTH:
            raise InputError(
                f"Subgraphs are nested more than {_MAX_NESTING_DEPTH} deep. Flatten them."
            )
        self._scopes.append(scope)
        self._parse_body()
        return self._scopes.pop().members

    def _declare_node(self, name: str) -> str:
        while self._accept_token(":"):  # A port affects only the drawing.
            self._parse_id()
        if name not in self._nodes:
            self._nodes[name] = self._resolve_defaults("node")
        for scope in self._scopes[1:]:
            scope.members[name] = None
        return name

    def _resolve_defaults(self, kind: str) -> Attributes:
        layers = (scope.defaults.get(kind, {}) for scope in self._scopes)
        return {key: value for layer in layers for key, value in layer.items()}

    def _parse_attributes(self) -> Attributes:
        attributes = {}
        while self._accept_token("["):
            while not self._accept_token("]"):
                key = self._parse_id()
                self._expect_token("=")
                attributes[key] = self._parse_id()
                self._accept_token(";" if self._kind == ";" else ",")
        return attributes

    def _parse_id(self) -> str:
        if self._kind != "quoted":
            return self._expect_token("name")
        parts = [self._expect_token("quoted")]
        while self._accept_token("+"):
            parts.append(self._expect_token("quoted"))
        return "".join(parts)

    def _accept_token(self, kind: str) -> bool:
        if is_match := self._kind == kind:
            self._kind, self._lexeme, self._offset = next(self._tokens)
        return is_match

    def _expect_token(self, kind: str) -> str:
        lexeme = self._lexeme
        if not self._accept_token(kind):
            location = f"near {lexeme[:40]!r}" if self._kind else "at the end"
            raise InputError(
                f"This is not valid DOT (syntax error in line {self._get_line_number()} "
                f"{location}). Correct the file."
            )
        return lexeme

    def _get_line_number(self) -> int:
        return self._text.count("\n", 0, self._offset) + 1


def _tokenize(text: str) -> Iterator[tuple[str, str, int]]:
    """Yield `(kind, lexeme, offset)`. A keyword or symbol is its own kind; the end has kind ""."""
    offset = 0
    while match := _TOKEN.match(text, offset):
        kind, offset = str(match.lastgroup), match.end()
        lexeme = match[kind]
        if kind == "quoted":
            lexeme = re.sub(r"(?s)\\.", lambda pair: _ESCAPES.get(pair[0], pair[0]), lexeme)
        elif lexeme == "<" and (end := _find_html_end(text, offset)):
            kind, lexeme, offset = "quoted", text[offset : end - 1], end
        elif kind == "symbol" or lexeme.lower() in _KEYWORDS:
            kind = lexeme.lower()
        yield kind, lexeme, offset


def _find_html_end(text: str, start: int) -> int | None:
    depth = 1
    for bracket in _ANGLE_BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if not depth:
            return bracket.end()
    return None
