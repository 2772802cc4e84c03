"""Writing trees as text that reads back as the same tree."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any
from unicodedata import is_normalized

from kb.errors import printable
from kb.language.formulas import TIGHTEST, is_name
from kb.language.syntax import (
    BINDING_POWER,
    FUNCTION_NAMES,
    TRUE,
    Atom,
    Block,
    Chance,
    Declaration,
    Evidence,
    Formula,
    Group,
    Head,
    Member,
    Observation,
    Op,
    Predicate,
    Query,
    Remark,
    Rule,
    Unfitted,
    Var,
    Weighted,
)
from kb.numbers import number_text, ratio_text

RESERVED = frozenset(["true", "false", "not", "assert", "retract", "between", "is", "mod", "entails"])


def show(node: Any, context: int = 0) -> str:
    """A term, formula or statement, bracketed if it binds looser than `context`. No final full stop."""
    match node:
        case str():
            return _name(node)
        case Atom(name, args):
            return f"{_name(name)}({', '.join(map(show, args))})" if args else _name(name)
        case int():
            return ratio_text(node)
        case Fraction():
            text = number_text(node)
            return f"({text})" if "/" in text and context > BINDING_POWER["*"] else text
        case Var(name):
            return name.partition("#")[0]
        case Op():
            return _operation(node, context)
        case Rule(head, body) | Query(head, body):
            return show(head) + _guard(body)
        case Evidence(formula):
            return show(formula)
        case Weighted(lower, upper, formula, guard, usually):
            return f"{'usually' if usually else show_weight(lower, upper)} :: {show(formula)}{_guard(guard)}"
        case Declaration(kind, predicates):
            return f"{':- ' * (kind == 'dynamic')}{kind} {', '.join(map(show_predicate, predicates))}"
        case Chance(heads, body, exhaustive):
            return f"{f'one_of {_braced(heads)}' if exhaustive else ' ; '.join(map(show, heads))} <- {show(body)}"
        case Head(atom, lower, upper):
            return f"{show_weight(lower, upper)} :: {show(atom)}"
        case Observation(lower, upper, formula):
            return f"observe {show_weight(lower, upper)} :: {show(formula)}"
        case Block(members):
            return _braced(members)
        case Unfitted():
            return "?"
        case Group():
            return _group(node)
    raise TypeError(f"cannot show {node!r}")


def show_statement(statement: Any) -> str:
    """As it is written in a file. A remark is not."""
    if type(statement) is Remark:
        return ""
    return f"{'assert ' * (type(statement) is Evidence)}{show(statement)}."


def show_item(formula: Formula | Block) -> str:
    """Bracketed as it must be in a list with commas."""
    return show(formula, BINDING_POWER["not"])


def show_weight(lower: Any, upper: Any) -> str:
    return show(lower) if lower == upper else f"[{show(lower)}, {show(upper)}]"


def show_predicate(predicate: Predicate) -> str:
    return f"{_name(predicate[0])}/{predicate[1]}"


@lru_cache(maxsize=1024)
def _name(name: str) -> str:
    if is_name(name) and name not in RESERVED and is_normalized("NFC", name) and name.isprintable():
        return name
    quoted = printable(name.replace("\\", "\\\\").replace("'", "\\'"))
    if not is_normalized("NFC", quoted):  # reading composes accents, so spell these out
        quoted = "".join(c if c.isascii() else f"\\x{ord(c):x}\\" for c in quoted)
    return f"'{quoted}'"


def _operation(op: Op, context: int) -> str:
    symbol, parts = op.symbol, op.parts
    if not parts:
        return "true" if symbol == "," else "false"
    if symbol == "between" or symbol in FUNCTION_NAMES:
        return f"{symbol}({', '.join(map(show, parts))})"
    if symbol == "at_least":
        return f"at_least {show(parts[0])} {_braced(x if type(x) is Member else Member(x) for x in parts[1:])}"
    power = BINDING_POWER[symbol]
    if symbol == "not":
        text = f"not {show(parts[0], power)}"
    elif symbol == "entails":
        text = " entails ".join([show(part, TIGHTEST) for part in parts])
    else:
        leans_left = power >= BINDING_POWER["+"] or symbol == "<=>"
        first = show(parts[0], power if leans_left else power + 1)
        rest = [show(part, power if symbol == "=>" else power + 1) for part in parts[1:]]
        text = (", " if symbol == "," else f" {symbol} ").join([first, *rest])
    return f"({text})" if power < context else text


def _guard(guard: Formula) -> str:
    return "" if guard == TRUE else f" :- {show(guard)}"


def _group(group: Group) -> str:
    if group.keyword == "mass":
        entries = "".join(f"{show(mass)} :: {show(focus)}{_guard(guard)}. " for focus, guard, mass in group.members)
        return f"mass {show(group.given)} {{ {entries}}}{_guard(group.guard)}"
    given = "" if group.given == TRUE else f" | {show(group.given)}"
    return f"{group.keyword} {_braced(group.members)}{given}{_guard(group.guard)}"


def _braced(members: Iterable[Member | Head]) -> str:
    def entry(member: Member | Head) -> str:
        text = show_item(member.formula) if isinstance(member, Member) else show(member)
        return text if member.guard == TRUE else f"{text} : {show(member.guard)}"

    return f"{{ {', '.join(map(entry, members))} }}"
