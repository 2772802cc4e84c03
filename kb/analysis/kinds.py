"""Which predicates are uncertain, defined or crisp, and which rest on a choice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from kb.analysis import prolog
from kb.analysis.outlines import Outline
from kb.datalog.facts import STEP, public
from kb.errors import InputError
from kb.graphs import reachable
from kb.language.printer import show_predicate
from kb.language.syntax import Atom, Chance, Clause, Declaration, Predicate, Weighted, is_op, subtrees

UNCERTAIN, DEFINED, CRISP = "uncertain", "defined", "crisp"
USE_A_CHANCE_RULE = "say what it leads to with a chance rule: `0.9 :: effect <- cause.`"
OR_OBSERVE = "; for uncertain evidence, write `observe` before the weight"


class Kinds(dict[Predicate, str]):
    """Lists the predicates that are not crisp."""

    def __init__(self) -> None:
        self.chancy: set[Predicate] = set()  # the defined predicates that rest on a choice
        self.library: set[Predicate] = set()  # Prolog's tests, less those whose names the user has taken

    def __missing__(self, predicate: Predicate) -> str:
        return self[public(predicate)] if predicate[0].startswith(STEP) else CRISP

    def crisp(self, node: Any) -> bool:
        if type(node) is Atom:
            return self[node.predicate] == CRISP
        return all(self.crisp(each) if type(each) is Atom else not is_op(each, "at_least") for each in subtrees(node))

    def extend(self, new: Outline, in_use: Callable[[Predicate], bool]) -> bool:
        """Give kinds to the new subjects of a statement, unless it would change the kind of a predicate in use."""
        chancy = new.defines and (type(new.clause.statement) is Chance or not self.chancy.isdisjoint(new.uses))
        is_open = chancy or new.counts or any(used in self for used in new.uses)
        kind = (DEFINED if is_open else CRISP) if new.defines else UNCERTAIN
        # A rule leaves any open predicate as it is, unless it brings a choice to it.
        harmless = (kind, UNCERTAIN, DEFINED) if new.defines else (kind,)
        known = set(filter(in_use, new.subjects))
        if not all(each in self.chancy if chancy else self[each] in harmless for each in known):
            return False
        if not prolog.RESERVED.isdisjoint([*new.subjects, *new.uses]):
            return False
        self.update((each, kind) for each in new.subjects if each not in known and kind != CRISP)
        self.chancy.update(new.subjects if chancy else ())
        return True

    def is_chancy(self, node: Any) -> bool:
        return type(node) is Atom and public(node.predicate) in self.chancy


def infer_kinds(outlines: Sequence[Outline], with_facts: Collection[Predicate]) -> Kinds:
    kinds, declared = Kinds(), _declared(outlines)
    users: dict[Predicate, set[Predicate]] = defaultdict(set)
    rules, chances = [each for each in outlines if each.defines], dict[Predicate, None]()
    kinds.update((predicate, UNCERTAIN) for each in outlines if not each.defines for predicate in each.subjects)
    kinds.update((predicate, kind) for predicate, (kind, _) in declared.items() if kind in (UNCERTAIN, DEFINED))
    for clause, heads, uses, _, counts, _ in rules:
        for predicate in uses:
            users[predicate].update(heads)
        if type(clause.statement) is Chance:
            chances.update(dict.fromkeys(heads))
        elif counts:
            kinds.setdefault(heads[0], DEFINED)
    for predicate in reachable([*kinds, *chances], lambda used: sorted(users.get(used, ()))):
        kinds.setdefault(predicate, DEFINED)
    kinds.chancy.update(reachable(chances, lambda used: [x for x in users.get(used, ()) if kinds[x] == DEFINED]))
    for each in outlines if chances else ():
        check_no_weight_on_choices(each, kinds)
    for predicate, (kind, clause) in declared.items():
        if kind == CRISP and predicate in kinds:
            message = f"{show_predicate(predicate)} is declared crisp, but its statements make it {kinds[predicate]}"
            raise InputError(message, clause.place)
        if kind == UNCERTAIN and predicate in chances:
            raise InputError(f"{show_predicate(predicate)} heads a chance rule, so it is not uncertain", clause.place)
    theirs = prolog.RESERVED.intersection([*declared, *(head for each in outlines for head in each.subjects)])
    theirs |= {predicate for predicate in prolog.RESERVED if predicate in with_facts}
    kinds.library = prolog.TESTS.keys() - theirs
    for each in outlines:
        prolog.check_calls(each.clause, each.uses, theirs)
    return kinds


def check_no_weight_on_choices(outline: Outline, kinds: Kinds) -> None:
    """Choices are independent of the uncertain atoms, so no constraint may tie them."""
    if not outline.defines:
        mentioned, what = outline.subjects, "this statement cannot speak of it"
    elif type(outline.clause.statement) is not Chance and kinds[outline.subjects[0]] == UNCERTAIN:
        mentioned, what = outline.uses, f"a rule of the uncertain {show_predicate(outline.subjects[0])} cannot use it"
    else:
        return
    for predicate in mentioned:
        if predicate in kinds.chancy:
            place = outline.clause.place and outline.clause.place.find(predicate[0])
            hint = USE_A_CHANCE_RULE + OR_OBSERVE * (type(outline.clause.statement) is Weighted)
            raise InputError(f"{show_predicate(predicate)} rests on a chance rule, so {what}", place, hint)


def _declared(outlines: Sequence[Outline]) -> dict[Predicate, tuple[str, Clause]]:
    found: dict[Predicate, tuple[str, Clause]] = {}
    for clause in (each.clause for each in outlines if type(each.clause.statement) is Declaration):
        kind = clause.statement.kind
        for predicate in clause.statement.predicates:
            if (earlier := found.get(predicate, ("dynamic",))[0]) == "dynamic":
                found[predicate] = kind, clause
            elif kind not in (earlier, "dynamic"):
                raise InputError(f"{show_predicate(predicate)} is declared both {earlier} and {kind}", clause.place)
    return found
