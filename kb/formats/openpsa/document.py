"""One XML file as a tree of elements that know their places."""

from __future__ import annotations

import re
from typing import NoReturn
from xml.parsers import expat

from kb import limits
from kb.errors import InputError, Place, Source
from kb.language.syntax import Clause, Include

ROOTS = ("opsa-mef", "open-psa")  # the second is XFTA's
ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);)([\w.:-]+);")
ANNOTATIONS = ("label", "attributes")  # they say nothing about probability


class Element:
    __slots__ = ("attributes", "children", "end", "source", "start", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], source: Source, start: int) -> None:
        self.tag, self.attributes, self.source = tag, attributes, source
        self.start = self.end = start
        self.children: list[Element] = []

    @property
    def place(self) -> Place:
        return Place(self.source, self.start, self.end)

    def __getitem__(self, attribute: str) -> str:
        if not (value := self.attributes.get(attribute, "").strip()):
            raise self.error(f"<{self.tag}> needs the attribute `{attribute}`")
        return value

    def parts(self, fewest: int, most: int | None = None) -> list[Element]:
        """The children, which must be this many."""
        if len(self.children) < fewest or (most is not None and len(self.children) > most):
            wanted = f"{fewest} or more" if most is None else fewest if most == fewest else f"{fewest} to {most}"
            raise self.error(f"<{self.tag}> holds {len(self.children)} elements, but takes {wanted}")
        return self.children

    def truth(self) -> bool:
        if self["value"] not in ("true", "false", "1", "0"):
            raise self.error(f"expected true or false, found {self['value']}")
        return self["value"] in ("true", "1")

    def count(self, attribute: str) -> int:
        if not (self[attribute].isdecimal() and len(self[attribute]) < 10):
            raise self.error(f"`{attribute}` must be a whole number")
        return int(self[attribute])

    def error(self, message: str, hint: str = "") -> InputError:
        return InputError(message, self.place, hint)

    def unsupported(self, role: str) -> InputError:
        return self.error(f"<{self.tag}> is not supported {role}")


def parse(source: Source) -> list[Clause]:
    """The root element, for `link`, and the files that it includes."""
    root = _Builder(source).root()
    included = [Clause(Include(each["file"]), each.place) for each in root.children if each.tag == "include"]
    root.children = [each for each in root.children if each.tag != "include"]
    return [Clause(root, root.place), *included]


class _Builder:
    def __init__(self, source: Source) -> None:
        self.source, self.is_ascii = source, source.text.isascii()
        self.open = [Element("", {}, source, 0)]
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity
        parser.NotStandaloneHandler = self._external_declarations
        parser.buffer_text = True

    def root(self) -> Element:
        try:
            self.parser.Parse(self.source.text.encode(), True)
        except expat.ExpatError as error:
            at = self.source.line_starts[error.lineno - 1] + error.offset
            message = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
            raise InputError(message, Place(self.source, at, at)) from None
        return self.open[0].children[0]

    def _offset(self) -> int:
        if self.is_ascii:
            return self.parser.CurrentByteIndex
        return self.source.line_starts[self.parser.CurrentLineNumber - 1] + self.parser.CurrentColumnNumber

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, self.source, self._offset())
        if len(self.open) == 1 and tag not in ROOTS:
            raise element.error(f"expected <opsa-mef>, found <{tag}>", "an .xml file is read as an Open-PSA model")
        if tag not in ANNOTATIONS:
            self.open[-1].children.append(element)
        self.open.append(element)
        if len(self.open) > limits.NESTING.most:
            raise limits.NESTING.exceeded(element.place)

    def _end(self, _tag: str) -> None:
        element = self.open.pop()
        last = self._offset() if element.children else element.start
        element.end = self.source.text.find(">", last) + 1

    def _text(self, text: str) -> None:
        if not text.isspace() and (element := self.open[-1]).tag not in ANNOTATIONS:
            raise element.error(f"<{element.tag}> cannot hold the text `{text.strip()[:40]}`")

    def _entity(self, name: str, *_: object) -> NoReturn:
        raise self._unexpanded(name, self._offset())

    def _external_declarations(self) -> bool:
        """With these, the parser would silently drop an entity from the value of an attribute."""
        if found := ENTITY.search(self.source.text):
            raise self._unexpanded(found[1], found.start())
        return True

    def _unexpanded(self, name: str, at: int) -> InputError:
        place = Place(self.source, at, at)
        return InputError(f"the XML entity {name} is not expanded", place, "write its text in its place")
