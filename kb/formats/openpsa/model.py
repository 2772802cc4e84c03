"""The definitions in a model's files, and what each reference means.

A public definition is known everywhere by its name, and a private one by its path through the components.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kb.errors import nearest
from kb.formats.openpsa.document import Element

GATE, BASIC, HOUSE, PARAMETER, GROUP = "gate", "basic-event", "house-event", "parameter", "CCF-group"
KINDS = {f"define-{kind}": kind for kind in (GATE, BASIC, HOUSE, PARAMETER, GROUP)}
CONTAINERS = ("define-fault-tree", "define-component")


class Definition(NamedTuple):
    kind: str
    name: str  # its path, if it is private
    scope: str  # the path of its container, with a final dot
    element: Element


class Namespace:
    def __init__(self) -> None:
        self.by_name: dict[str, Definition] = {}
        self._by_path: dict[str, Definition] = {}

    def define(self, kind: str, element: Element, scope: str, private: bool) -> Definition:
        path = scope + (name := element["name"])
        definition = Definition(kind, path if private else name, scope, element)
        if earlier := self.by_name.get(definition.name) or self._by_path.get(path):
            place = earlier.element.place
            raise element.error(f"{name} is defined twice", f"it is also at {place.file}:{place.line}")
        self.by_name[definition.name] = self._by_path[path] = definition
        return definition

    def resolve(self, reference: Element, scope: str) -> Definition:
        name, kind = reference["name"], reference.attributes.get("type", reference.tag)
        found = self._by_path.get(scope + name) or self.by_name.get(name) or self._by_path.get(name)
        if not found:
            hint = "load all the files of a model together"
            if meant := nearest(name, self.by_name):
                hint += f"; or did you mean {meant}?"
            raise reference.error(f"the {kind.replace('-', ' ')} {name} is not defined", hint)
        if kind not in ("event", found.kind):
            raise reference.error(f"{name} is defined by <define-{found.kind}>, not by <define-{kind}>")
        return found


class Model:
    def __init__(self, roots: Iterable[Element]) -> None:
        self.events, self.parameters = Namespace(), Namespace()
        self.groups: dict[Definition, list[Definition]] = {}  # of common cause, with their members
        for root in roots:
            self._gather(root, "", private=False)

    def _gather(self, container: Element, scope: str, private: bool) -> None:
        for element in container.children:
            role = element.attributes.get("role")
            if role not in (None, "private", "public"):
                raise element.error(f"a role is private or public, not {role}")
            hidden, kind = role == "private" if role else private, KINDS.get(element.tag)
            if element.tag == "model-data":
                self._gather(element, scope, hidden)
            elif element.tag in CONTAINERS:
                self._gather(element, f"{scope}{element['name']}.", hidden)
            elif kind == GROUP:
                self._group(element, scope, hidden)
            elif kind:
                (self.parameters if kind == PARAMETER else self.events).define(kind, element, scope, hidden)
            else:
                raise element.unsupported("in a model; only fault trees and their data are read")

    def _group(self, element: Element, scope: str, private: bool) -> None:
        """A group defines its members."""
        members = element.parts(3, 3)[0]
        if members.tag != "members" or any(each.tag != BASIC for each in members.children):
            raise members.error("expected <members>, with a <basic-event> for each")
        group = Definition(GROUP, scope * private + element["name"], scope, element)
        self.groups[group] = [self.events.define(BASIC, each, scope, private) for each in members.parts(2)]
