"""Satisfiability and MaxSAT over a circuit, on z3."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, proxy

import z3

from kb.ground.circuit import Circuit
from kb.numbers import ratio_text
from reasoner.workspace import Workspace

REMEMBERED_WORLDS = 512

World = frozenset[int]  # its true atoms


def sat_for(circuit: Circuit, workspace: Workspace) -> Sat:
    """One incremental solver serves a circuit for as long as it lives."""
    solvers: WeakKeyDictionary[Circuit, Sat] = workspace.sat_solvers
    if circuit not in solvers:
        solvers[circuit] = Sat(proxy(circuit), proxy(workspace))
    return solvers[circuit]


class Sat:
    def __init__(self, circuit: Circuit, workspace: Workspace) -> None:
        self._circuit, self._workspace = circuit, workspace
        self._restart()
        self._certainties: dict[tuple[int, ...], int] = {}
        self._masks: dict[int, int] = {}  # the worlds found so far
        self._found = 0
        self._assumed: Sequence[int] = ()

    def _restart(self) -> None:
        context = self._workspace.z3  # z3.SolverFor would touch the process-wide context
        self._solver = z3.Solver(z3.Z3_mk_solver_for_logic(context.ref(), z3.to_symbol("QF_FD", context)), context)
        self._workspace.configured(self._solver).set("phase", "always_true")  # bold models show many events at once
        self._defined: set[int] = set()
        self._atoms: dict[int, Any] = {}
        self._terms: dict[int, Any] = {}
        self._literals: dict[int, int] = {}  # by z3's id

    def exactly_one(self, events: tuple[int, ...]) -> int:
        if len(events) == 1:
            return events[0]
        if events not in self._certainties:
            self._certainties[events] = self._circuit.all_of(self._circuit.exactly_one(events))
        return self._certainties[events]

    def solve(self, literals: Sequence[int]) -> World | None:
        """A world where all these hold."""
        if self._solver.ctx is not self._workspace.z3:
            self._restart()
        try:
            return self._solve(literals)
        except BaseException:
            self._restart()  # it may have taken only some of the definitions
            raise

    def _solve(self, literals: Sequence[int]) -> World | None:
        solver, context, self._assumed = self._solver, self._workspace.z3, literals
        if new := [literal for literal in literals if literal not in self._terms]:
            script, atoms = _definitions(self._circuit, new, self._defined)
            solver.from_string(script)
            self._atoms.update(_declarations(atoms, context))
            for literal in new:
                node = z3.Bool(f"n{abs(literal)}", context)
                self._terms[literal] = node if literal > 0 else z3.Not(node)
                self._literals[self._terms[literal].get_id()] = literal
        # Solver.check would cast each assumption again, which costs more than the search.
        array = (z3.Ast * len(literals))(*[self._terms[literal].ast for literal in literals])
        check = partial(z3.Z3_solver_check_assumptions, context.ref(), solver.solver, len(array), array)
        if not self._workspace.decide(lambda: z3.CheckSatResult(check())):
            return None
        world = _world(solver.model(), self._atoms)
        if self._found == REMEMBERED_WORLDS:
            self._masks, self._found = {}, 0
        for atom in world:
            self._masks[atom] = self._masks.get(atom, 0) | 1 << self._found
        self._found += 1
        return world

    def core(self) -> set[int]:
        """After a failure, literals that are enough for it."""
        # z3 4.15 gives no core when one of them is false by itself.
        return {self._literals[term.get_id()] for term in self._solver.unsat_core()} or set(self._assumed)

    def most(self, certain: Sequence[int], wishes: Sequence[int]) -> list[int]:
        """Literals that hold just where, beside `certain`, as many wishes hold as can. `certain` must be possible.

        Each unsatisfiable core costs one wish, and is replaced by wishes that at most one of it fails (MaxRes).
        """
        circuit, wishes = self._circuit, list(wishes)
        while self.solve([*certain, *wishes]) is None:
            earlier, *core = sorted(self.core().intersection(wishes).difference(certain))
            wishes.remove(earlier)
            for wish in core:
                wishes.remove(wish)
                wishes.append(circuit.any_of([earlier, wish]))
                earlier = circuit.both(earlier, wish)
        return wishes

    def possible(self, certain: Sequence[int], events: Collection[int]) -> set[int]:
        """The events that hold in some world where all of `certain` do."""
        circuit, open_events = self._circuit, list(dict.fromkeys(events))
        masks, allowed = dict(self._masks), (everywhere := (1 << self._found) - 1)
        for literal in certain:
            allowed &= circuit.evaluate(literal, masks, everywhere)
        while open_events := [
            event for event in open_events if not allowed & circuit.evaluate(event, masks, everywhere)
        ]:
            world = self.solve([*certain, circuit.any_of(open_events)])
            if world is None:
                break
            masks, allowed, everywhere = dict.fromkeys(world, 1), 1, 1
        return set(events).difference(open_events)


def cheapest(circuit: Circuit, certain: Sequence[int], costs: Mapping[int, int], workspace: Workspace) -> World | None:
    """The world, among those where all of `certain` hold, whose true literals cost least."""
    definitions, atoms = _definitions(circuit, [*certain, *costs], set())
    script = [definitions]
    script += [f"(assert {_name(literal)})" for literal in certain]
    for literal, cost in costs.items():
        if cost:
            script.append(f"(assert-soft {_name(-literal if cost > 0 else literal)} :weight {ratio_text(abs(cost))})")
    optimiser = workspace.configured(z3.Optimize(ctx=workspace.z3))
    optimiser.from_string("".join(script))
    return _world(optimiser.model(), _declarations(atoms, workspace.z3)) if workspace.decide(optimiser.check) else None


def _definitions(circuit: Circuit, literals: Iterable[int], defined: set[int]) -> tuple[str, list[int]]:
    """A script for the nodes not yet `defined`, which they join, and the atoms among them."""
    nodes = circuit.nodes
    script, new = [], circuit.cone(literals, beyond=defined)
    for node in new:
        script.append(f"(declare-const n{node} Bool)")
        if (inputs := nodes[node]) is not None:
            script.append(f"(assert (= n{node} (and true {' '.join(map(_name, inputs))})))")
    defined.update(new)
    return "".join(script), [node for node in new if nodes[node] is None]


def _name(literal: int) -> str:
    return f"n{literal}" if literal > 0 else f"(not n{-literal})"


def _declarations(atoms: Iterable[int], context: Any) -> dict[int, Any]:
    return {atom: z3.Bool(f"n{atom}", context).decl() for atom in atoms}


def _world(model: Any, atoms: Mapping[int, Any]) -> World:
    """Through z3's C interface, since wrapping each value would cost more than finding the model."""
    context = model.ctx.ref()
    values = ((atom, z3.Z3_model_get_const_interp(context, model.model, name.ast)) for atom, name in atoms.items())
    return frozenset(atom for atom, value in values if value and z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE)
