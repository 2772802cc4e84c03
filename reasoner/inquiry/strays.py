"""Ground atoms that the model does not have, though it has others of their predicate.

`fails(pump_c)` in a tree with two pumps is evidence that changes nothing, and `occurs(pump_a)` is simply false.
No spelling test finds these, since their names are numbered or in use elsewhere.
"""

from kb.analysis.kinds import CRISP, DEFINED, UNCERTAIN
from kb.analysis.patterns import PatternIndex
from kb.analysis.program import Program
from kb.language.printer import show
from kb.language.syntax import Atom, Chance, Group, Var, atoms
from kb.store.base import KnowledgeBase


def stray(base: KnowledgeBase, atom: Atom) -> str:
    """What to warn of, if anything."""
    program, kind = base.program, base.program.kinds[atom.predicate]
    if kind == CRISP or not atom.args or Var in map(type, atom.args) or _is_indexed(program, atom, kind):
        return ""
    if kind == DEFINED and base.facts.clause(atom):
        return ""
    known = _known(program, kind)
    if atom.predicate not in known or known.candidates(atom):
        return ""
    meant = namesake(program, atom.args)
    hint = f"; did you mean {show(meant)}?" if meant else ""
    if kind == DEFINED:
        return f"no rule gives {show(atom)}, so it is false{hint}"
    return f"no weight or rule speaks of {show(atom)}{hint}"


def namesake(program: Program, args: tuple[object, ...]) -> Atom | None:
    """The model's atom with these arguments, if just one is written out."""
    found = [
        atom
        for name, arity in program.kinds
        if arity == len(args)
        for atom in [Atom(name, args)]
        if any(pattern == atom for pattern, _ in _known(program, program.kinds[name, arity]).candidates(atom))
    ]
    return found[0] if len(found) == 1 else None


def _is_indexed(program: Program, atom: Atom, kind: str) -> bool:
    """The program keeps these indexes up to date, so a long run of asserts does not read it again each time."""
    if kind == DEFINED:
        return atom in program.tables or any(each.candidates(atom) for each in (program.definitions, program.chances))
    return any(_speaks(template.statement) for _, (template, _) in program.uses.candidates(atom))


def _speaks(statement: object) -> bool:
    """To be independent says nothing of an atom's own probability."""
    return type(statement) is not Group or statement.keyword != "independent"


def _known(program: Program, kind: str) -> PatternIndex[None]:
    return program.derived(_heads if kind == DEFINED else _spoken)


def _heads(program: Program) -> PatternIndex[None]:
    index = PatternIndex[None]()
    for clauses in (*program.rules.values(), *program.chance_rules.values()):
        for statement, _, _ in clauses:
            for atom in [each.atom for each in statement.heads] if type(statement) is Chance else [statement.head]:
                index.add(atom, None)
    return index


def _spoken(program: Program) -> PatternIndex[None]:
    index = PatternIndex[None]()
    for statement, _, _ in program.clauses:
        if _speaks(statement):
            for atom in atoms(statement):
                if program.kinds[atom.predicate] == UNCERTAIN:
                    index.add(atom, None)
    return index
