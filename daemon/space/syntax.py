"""From the text of a condition, forbidden clause or bound to a syntax tree.

One grammar covers PCS, irace's subset of R, and the spelling with `and`, `or` and `not`. Names
such as `sp-rand-phase` and values such as `+` occur, so words are cut with the space in hand.
The leaves of the tree are `name`, `word` (anything bare) and `text` (quoted).
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

from paretune.daemon.inputs import InputError
from paretune.daemon.space.spec import Expression, Parameter
from paretune.daemon.space.values import UNSIGNED_NUMBER, shown

MAX_DEPTH = 50
MAX_LENGTH = 100_000
MAX_NAME_LENGTH = 200

_GRAMMAR = r"""
?start: either | either (_COMMA either)+ -> both
?either: both (_OR both)*
?both: negation (_AND negation)*
?negation: comparison | _NOT negation -> negated
?comparison: sum | sum COMPARE sum -> binary
           | sum IN members -> binary | sum _NOT IN members -> not_in
?members: span | SET | _LIST items _END_LIST -> listed | _OPEN either _COMMA items _CLOSE -> listed
?sum: product | sum SIGN product -> binary
?product: span | product TIMES span -> binary
?span: signed | signed COLON signed -> binary
?signed: power | SIGN signed -> sign
?power: atom | atom POWER signed -> binary
?atom: NAME | WORD | TEXT | _OPEN either _CLOSE | CALL _OPEN items _CLOSE -> call
items: either (_COMMA either)*
%declare NAME WORD TEXT SET CALL COMPARE IN SIGN TIMES POWER COLON
%declare _OR _AND _NOT _COMMA _OPEN _CLOSE _LIST _END_LIST
"""
QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_TOKEN = re.compile(
    rf"""(?P<TEXT>{QUOTED}) | (?P<NAME>`[^`]+`) | (?P<SET>\{{[^{{}}]*\}})
    | (?P<_OR>\|\|?|or\b) | (?P<_AND>&&?|and\b) | (?P<COMPARE>[=!<>]=|[=<>]) | (?P<_NOT>!|not\b)
    | (?P<IN>%in%|in\b) | (?P<POWER>\^|\*\*) | (?P<TIMES>%%|%/%|[*/%]) | (?P<SIGN>[+-])
    | (?P<_COMMA>,) | (?P<COLON>:) | (?P<_OPEN>\() | (?P<_CLOSE>\))
    | (?P<_LIST>\[) | (?P<_END_LIST>\]) | (?P<CALL>[a-z][\w.]*(?=\s*\())
    | (?P<WORD>{UNSIGNED_NUMBER}(?![\w.])|[\w.]+)""",
    re.VERBOSE | re.IGNORECASE,
)
_BLANKS = re.compile(r"\s*")
_RUN = re.compile(rf"[^\s=<>!&|,(){{}}]{{1,{MAX_NAME_LENGTH}}}")
_OPERAND_END = re.compile(r"[&|,)]|\s(?:and|or)\b|$", re.IGNORECASE)
_WITHIN_WORD = re.compile(r"(?<=[\w.])[\w.]")


def unquoted(text: str) -> str:
    return re.sub(r"""\\([\\"'])""", r"\1", text[1:-1])


def parse(text: str, parameters: Mapping[str, Parameter]) -> Expression:
    from lark import Token, UnexpectedToken  # slow to import, and most spaces are read once

    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression is longer than the limit of {MAX_LENGTH} characters")
    parser = _parser().parse_interactive()
    try:
        for kind, word in _tokens(text, parameters):
            parser.feed_token(Token(kind, word))
        tree = parser.feed_eof()
    except UnexpectedToken as error:
        found = "end" if error.token.type == "$END" else shown(error.token)
        raise InputError(f"unexpected {found} in {shown(text.strip())}") from None
    return _node(tree, 0)


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _tokens(text: str, parameters: Mapping[str, Parameter]) -> Iterator[tuple[str, str]]:
    before = last = ("", "")
    at = 0
    while (at := _BLANKS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        compared = (
            parameters.get(before[1]) if (before[0], last[0]) == ("NAME", "COMPARE") else None
        )
        token = _TOKEN.match(text, at)
        if compared and (word := _value_at(text, at, compared)):
            kind = "WORD"
        elif (word := _name_at(text, at, parameters)) and not (
            token and token.lastgroup in ("CALL", "WORD") and _wins(token, word)
        ):
            kind = "NAME"
        elif token:
            kind, word = str(token.lastgroup), token[0]
        else:
            raise InputError(f"unexpected {shown(text[at])} in {shown(text.strip())}")
        at += len(word)
        before, last = last, (kind, word.strip("`") if kind == "NAME" else word)
        yield last


def _wins(token: re.Match[str], name: str) -> bool:
    """Whether `c(` or `1e-5` is meant, though a parameter is called `c` or `1e`."""
    return len(token[0]) > len(name) or (token.lastgroup == "CALL" and token[0] == name)


def _name_at(text: str, at: int, parameters: Mapping[str, Parameter]) -> str:
    """The longest parameter name that starts here and does not end within a word."""
    run = _RUN.match(text, at)
    for end in range(run.end() if run else at, at, -1):
        if text[at:end] in parameters and not _WITHIN_WORD.match(text, end):
            return text[at:end]
    return ""


def _value_at(text: str, at: int, parameter: Parameter) -> str:
    """One of the parameter's values, if that is all there is on this side of the comparison."""
    ends = islice(_OPERAND_END.finditer(text, at, at + 1000), 6)  # a value may hold some of these
    candidates = [text[at : end.start()].strip() for end in ends]
    return next((each for each in reversed(candidates) if each in parameter.values), "")


def _node(tree: Any, depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise InputError(f"an expression is nested deeper than the limit of {MAX_DEPTH}")
    if isinstance(tree, str):
        return _leaf(tree.type, str(tree))  # type: ignore[attr-defined]

    def nodes(*children: Any) -> tuple[Expression, ...]:
        return tuple([_node(child, depth + 1) for child in children])

    match str(tree.data), tree.children:
        case "binary", [left, "+" | "-" | "*" | "/" as op, right]:
            terms = [right]  # a long sum is wide, not deep
            while getattr(left, "data", None) == "binary" and left.children[1] == op:
                left, _, right = left.children
                terms.append(right)
            return Expression(str(op), nodes(left, *reversed(terms)))
        case "binary", [left, op, right]:
            return Expression({"=": "==", "**": "^"}.get(op, op.lower()), nodes(left, right))
        case "not_in", [left, _, right]:
            return Expression("not", (Expression("in", nodes(left, right)),))
        case "sign", [sign, operand]:
            (inner,) = nodes(operand)
            if inner.op == "word":
                return Expression("word", labels=(sign + inner.labels[0],))
            return Expression("negative", (inner,)) if sign == "-" else inner
        case "call", [function, items]:
            if function.lower() in ("name", "word", "text"):  # would pass for a leaf
                raise InputError(f"unknown function {shown(function)}")
            return Expression(function.lower(), nodes(*items.children))
        case "listed", [*first, items]:
            return Expression("c", nodes(*first, *items.children))
        case rule, children:
            op = {"either": "or", "both": "and", "negated": "not"}[rule]
            return Expression(op, nodes(*children))


def _leaf(kind: str, word: str) -> Expression:
    if kind == "SET":
        items = [Expression("word", labels=(item.strip(),)) for item in word[1:-1].split(",")]
        return Expression("c", tuple(items))
    if kind == "NAME":
        return Expression("name", name=word)
    return Expression(kind.lower(), labels=(unquoted(word) if kind == "TEXT" else word,))
