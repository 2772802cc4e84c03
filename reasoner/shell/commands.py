"""What the shell does with one entry. A command's docstring is its help."""

import os
import re
import shlex
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import groupby
from typing import NamedTuple

from kb.errors import TYPED, InputError, Source, nearest
from kb.language.formulas import FormulaReader
from kb.language.parser import parse_typed
from kb.language.printer import show
from kb.language.syntax import TRUE, Atom, Clause, Include, Query
from kb.numbers import Number, number_text
from reasoner.api import as_query, check_choice
from reasoner.modes import MODES
from reasoner.results.answer import Citation, abridged
from reasoner.results.lines import Result, line, listing
from reasoner.results.rankings import OF_TIGHT_BOUNDS
from reasoner.results.shifts import shift_lines
from reasoner.shell.listing import evidence_lines, listing_lines
from reasoner.shell.queries import PATIENCE
from reasoner.shell.reading import COMMAND
from reasoner.shell.session import Session

Action = Callable[[Session, str], None]

INTRODUCTION = """\
flies(tweety)              ask; a query may have variables, or `| condition`
assert penguin(tweety)     add a fact, evidence or any other statement
retract penguin(tweety)    take it away
observe 0.8 :: bird(sam)   add evidence that is itself uncertain
Tab completes, Ctrl-C cancels, Ctrl-D leaves. An unfinished line continues."""
MOST_EXPLAINED = 5
PROLOG = {"consult": "load", "[": "load", "ensure_loaded": "load", "make": "reload", "halt": "quit", "trace": "why"}


class Quit(Exception):
    """The user is done."""


class Command(NamedTuple):
    action: Action
    argument: str


COMMANDS: dict[str, Command] = {}


def command(name: str, argument: str = "") -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        COMMANDS[name] = Command(action, argument)
        return action

    return register


def execute(session: Session, text: str) -> None:
    if found := COMMAND.match(text):
        name, argument = found[1].removesuffix(".").replace("-", "_"), found[2].strip()
        _command(name, argument)(session, argument)
        return
    if (word := text.strip().removesuffix(".")) in ("help", "quit", "exit", "halt") and (
        (word, 0) not in session.reasoner.base.predicates()
    ):
        COMMANDS["help" if word == "help" else "quit"].action(session, "")
        return
    try:
        _run(session, text)
    except InputError as error:
        word = (re.match(r"\s*(?:\?-)?\s*(\w+|\[(?=\s*['a-z])|)", text) or ["", ""])[1]
        name = PROLOG.get(word, word)
        if name in COMMANDS and all(known != word for known, _ in session.reasoner.base.predicates()):
            error.hint = f"commands start with a colon; write :{name} {COMMANDS[name].argument}".strip()
        raise


def _run(session: Session, text: str) -> None:
    """Changes that stand together are one step."""
    clauses = parse_typed(Source(TYPED, text), bare="query")
    for changing, group in groupby(clauses, lambda clause: type(clause.statement) not in (Query, Include)):
        if changing:
            session.change(list(group))
            continue
        for clause in group:
            if type(query := clause.statement) is Include:
                session.load([query.path])
                continue
            if type(query.formula) is Atom and query.guard != TRUE and "?-" not in text:
                session.say("read as a query with a guard; to add a rule, put `assert` before it")
            session.ask(clause)


def _command(name: str, argument: str) -> Action:
    starting = [name] if name in COMMANDS else [known for known in COMMANDS if name and known.startswith(name)]
    if len(starting) != 1:
        meant = " or :".join(starting) or nearest(name, COMMANDS)
        raise InputError(f"there is no command :{name[:40]}", hint=f"did you mean :{meant}?" if meant else "try :help")
    action, usage = COMMANDS[starting[0]]
    if (argument and not usage) or (not argument and usage[:1].isalpha()):
        raise InputError(f"write :{starting[0]} {usage}".strip())
    return action


def _paths(argument: str) -> list[str]:
    if os.path.exists(whole := os.path.expanduser(argument)):  # a name with spaces needs no quotes
        return [whole]
    try:
        return [os.path.expanduser(word) for word in shlex.split(argument)]
    except ValueError as error:
        raise InputError(f"cannot read that file name: {str(error).lower()}") from None


def _query(session: Session, argument: str) -> Clause:
    if not argument and not session.last_query:
        raise InputError("name a query, or ask one first")
    return as_query(argument or session.last_query or "")


def _show_ranking(session: Session, ranking: Result) -> None:
    if session.single_mode != "bounds":
        session.say(OF_TIGHT_BOUNDS)
    session.show(ranking.lines())


def _number(argument: str) -> Number:
    reader = FormulaReader(Source(TYPED, argument))
    number = reader.ratio()
    if reader.token:
        raise reader.unexpected("nothing more")
    return number


@command("load", "FILE...")
def _load(session: Session, argument: str) -> None:
    """read files and run their queries"""
    session.load(_paths(argument))


@command("reload")
def _reload(session: Session, argument: str) -> None:
    """read the files again, keeping what you asserted"""
    session.reasoner.reload()
    session.say("reloaded")
    session.report(session.reasoner.journal.steps[-1].changes)


@command("save", "FILE")
def _save(session: Session, argument: str) -> None:
    """write the knowledge and the evidence"""
    words = _paths(argument)
    path = words[0] if len(words) == 1 else os.path.expanduser(argument)
    backup = session.reasoner.save(path)
    session.say(f"saved {path}" + (f"; the file that was there is now {backup}" if backup else ""))
    if session.reasoner.base.widening.amount:
        session.say("the weights were saved as written, not widened", "warning")


@command("listing", "[NAME]")
def _listing(session: Session, argument: str) -> None:
    """show the statements, and each predicate's kind"""
    session.show(listing_lines(session.reasoner.base, argument.removesuffix(".")))


@command("evidence")
def _evidence(session: Session, argument: str) -> None:
    """show the evidence"""
    session.show(evidence_lines(session.reasoner.base))


@command("set", "STATEMENT")
def _set(session: Session, argument: str) -> None:
    """give a statement a new weight"""
    session.reasoner.replace(argument)
    changes = session.reasoner.journal.steps[-1].changes
    added, removed = ([clause for change in changes for clause in change[side]] for side in (0, 1))
    if len(removed) > max(len(added), 1):  # two chance rules were two chances
        session.show(listing("this replaces all of", list(map(Citation.of, removed)), indent=0))
    session.report(changes)


@command("undo")
def _undo(session: Session, argument: str) -> None:
    """take back the last change"""
    step = session.reasoner.journal.undo()
    typed = abridged(" ".join(dict.fromkeys(" ".join(each.place.text.split()) for each in step.script if each.place)))
    session.say(f"undone: {typed or ('the load' if step.script else 'the reload')}")
    session.report([change.inverse() for change in reversed(step.changes)])


@command("mode", "[MODE]")
def _mode(session: Session, argument: str) -> None:
    """bounds, inherit, maxent, ds or all"""
    if argument:
        check_choice("mode", argument.removesuffix("."), [*MODES, "all"])
        session.mode = argument.removesuffix(".")
    session.say(f"the mode is {session.mode}")


@command("threshold", "[P]")
def _threshold(session: Session, argument: str) -> None:
    """the lower bound from which a conclusion is believed"""
    if argument:
        if not Fraction(1, 2) < (value := _number(argument)) <= 1:
            raise InputError("the threshold must be above 0.5 and at most 1")
        session.threshold = Fraction(value)
    session.say(f"the threshold is {number_text(session.threshold)}")


@command("timeout", "[SECONDS]")
def _timeout(session: Session, argument: str) -> None:
    """the time for each answer"""
    if argument:
        session.reasoner.timeout = float(min(_number(argument), 10**9))
    session.say(f"the timeout is {session.reasoner.timeout:g} seconds")


@command("widen", "[AMOUNT]")
def _widen(session: Session, argument: str) -> None:
    """widen every weight, by 0.01 or by 10%; 0 ends that"""
    before = session.reasoner.widen
    if argument:
        session.reasoner.widen = argument.removesuffix(".")
    widening = session.reasoner.base.widening
    session.say(f"the weights are widened by {widening}" if widening.amount else "the weights are as written")
    if session.reasoner.widen != before and session.tracker.has_queries:
        shifts = session.tracker.since(partial(session.reasoner.supposing, widen=before), session.single_mode)
        session.show(shift_lines(shifts, session.threshold, (), session.single_mode))


@command("watch", "[QUERY]")
def _watch(session: Session, argument: str) -> None:
    """report on a query first after each change, or list those"""
    if argument:
        session.ask(query := as_query(argument))
        session.tracker.watch(query.statement)
    else:
        session.show(line(text) for text in session.tracker.watched or ["nothing is watched"])


@command("unwatch", "[QUERY]")
def _unwatch(session: Session, argument: str) -> None:
    """stop watching one query, or all"""
    texts = [show(as_query(argument).statement)] if argument else list(session.tracker.watched)
    for text in texts:
        if text not in session.tracker.watched:
            raise InputError(f"{text} is not watched", hint=":watch lists what is")
        session.tracker.unwatch(text)
    session.say(f"no longer watching {', '.join(texts) or 'anything'}")


@command("why", "[QUERY]")
def _why(session: Session, argument: str) -> None:
    """explain an answer; by default the last"""
    answers = session.reasoner.ask_all(query := _query(session, argument), session.single_mode)
    for answer in answers[:MOST_EXPLAINED]:
        session.show(session.reasoner.why(answer, patience=PATIENCE).lines())
    if not 0 < len(answers) <= MOST_EXPLAINED:
        session.say(f"{show(query.statement)} has {len(answers):,} instances; name one to see why")
    session.tracker.remember(query.statement)


@command("suggest", "[QUERY]")
def _suggest(session: Session, argument: str) -> None:
    """find what to observe; add `among PATTERN` to choose"""
    query, among = argument, None
    if found := re.fullmatch(r"((?:[^']|'[^']*')*?)(?:^|\s)among\s+([\w'(].*)", argument, re.S):
        query, among = found.groups()
    session.show(session.reasoner.suggest(_query(session, query), session.single_mode, among).lines())


@command("narrow", "[QUERY]")
def _narrow(session: Session, argument: str) -> None:
    """find the intervals that it would pay most to narrow"""
    _show_ranking(session, session.reasoner.narrow(_query(session, argument)))


@command("importance", "[QUERY]")
def _importance(session: Session, argument: str) -> None:
    """rank the basic events"""
    _show_ranking(session, session.reasoner.importance(_query(session, argument)))


@command("cut_sets", "[QUERY]")
def _cut_sets(session: Session, argument: str) -> None:
    """count the minimal cut sets, and list the likeliest"""
    _show_ranking(session, session.reasoner.cut_sets(_query(session, argument)))


@command("compare", "[QUERY]")
def _compare(session: Session, argument: str) -> None:
    """answer in every mode, on one scale"""
    session.ask(_query(session, argument), "all")


@command("check")
def _check(session: Session, argument: str) -> None:
    """find conflicts and likely mistakes"""
    session.show(session.reasoner.check().lines())


@command("help", "[COMMAND]")
def _help(session: Session, argument: str) -> None:
    """show this"""
    names = [name for name in COMMANDS if name == argument.lstrip(":")]
    session.show(line(text) for text in ([] if names else [*INTRODUCTION.split("\n"), ""]))
    for name in names or COMMANDS:
        action, usage = COMMANDS[name]
        session.show([[("command", f":{name} {usage}".ljust(22)), ("", action.__doc__ or "")]])


@command("quit")
def _quit(session: Session, argument: str) -> None:
    """leave"""
    raise Quit
