"""Styled lines as an HTML table, for notebooks and reports, with every interval drawn on the same scale.

Styles are inline, since notebooks drop style sheets, and colours suit both light and dark themes.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from html import escape
from math import log10
from typing import Any, NamedTuple

from kb.errors import printable
from reasoner.results.intervals import Bar
from reasoner.results.wrapping import Continued

SCALE = 210  # pixels from 0 to 1
THINNEST = 3
SHORT = 20  # characters of a label that is kept on one line
CELL = "text-align:left;padding:2px 10px;border:0;background:none;overflow-wrap:anywhere;"
STYLES = {"query": "font-weight:600", "heading": "font-weight:600", "note": "opacity:.7", "error": "color:#d9534f"}
PAGE_STYLE = """
body { font: 14px/1.35 system-ui, sans-serif; max-width: 860px; margin: 2em auto; padding: 0 1em; color: #222 }
h1, h2 { overflow-wrap: anywhere } h2 { border-top: 1px solid #ccc; margin-top: 1.5em; padding-top: .7em }
h2, h3 { break-after: avoid; margin-bottom: .3em } tr { break-inside: avoid } div { print-color-adjust: exact }
@media print { body { font-size: 11px; margin: 0 } }
"""
RARE, MOST_DECADES = Fraction(1, 20), 30


class Scale(NamedTuple):
    """Linear or, for rare events, logarithmic over so many powers of ten."""

    decades: int = 0

    @classmethod
    def fitting(cls, intervals: Sequence[tuple[Fraction, Fraction]]) -> "Scale":
        if 2 * sum(0 < upper < RARE for _, upper in intervals) < max(len(intervals), 1):
            return cls()
        depth = -min(_log(end) for interval in intervals for end in interval if end)
        return cls(min(2 * (int(depth) // 2 + 1), MOST_DECADES))  # even, so that the middle has a round label

    def position(self, value: Fraction) -> float:
        return SCALE * (max(0, 1 + _log(value) / self.decades) if self.decades and value else float(value))

    def axis(self) -> str:
        labels = [f"&#8804; 1e-{self.decades}", f"1e-{self.decades // 2}"] if self.decades else ["0", "0.5"]
        aligned = zip([*labels, "1"], ("left", "center", "right"), strict=True)
        marks = "".join(f'<span style="flex:1;text-align:{side}">{label}</span>' for label, side in aligned)
        return f'<div style="width:{SCALE}px;display:flex;font-size:80%;opacity:.7">{marks}</div>'


def as_html(lines: Iterable[Sequence[tuple[str, str]]]) -> str:
    rows: list[Sequence[tuple[str, str]]] = []
    for line in lines:
        if _is_row(line) and not line[0][1].strip() and rows:  # a label that was too long for a terminal's column
            line = [*rows.pop(), *line[1:]]
        elif isinstance(line[0][1], Continued) and rows:
            (style, start), rest = rows.pop()[0], line[0][1]
            line = [(style, f"{start} {rest.strip()}")]
        rows.append(line)
    intervals = [drawn.interval for line in rows for _, drawn in line if isinstance(drawn, Bar)]
    scale = Scale.fitting(intervals)
    cells = [
        _row(line, scale) if _is_row(line) else _cell(line[0][0], "".join(text for _, text in line), 4) for line in rows
    ]
    if intervals:
        cells.insert(0, f'<td colspan="2" style="{CELL}"></td><td colspan="2" style="{CELL}">{scale.axis()}</td>')
    body = "".join(f'<tr style="background:none">{each}</tr>' for each in cells)
    style = "border-collapse:collapse;table-layout:auto;color:inherit"
    return f'<table class="tex2jax_ignore mathjax_ignore" style="{style}">{body}</table>'


def page(title: str, sections: Iterable[tuple[int, str, Iterable[Sequence[tuple[str, str]]]]]) -> str:
    """A document that needs nothing else. Each section has the level of its heading, the heading, and lines."""
    parts = [f"<h1>{escape(printable(title))}</h1>"]
    for level, heading, lines in sections:
        parts.append(f"<h{level}>{escape(printable(heading))}</h{level}>{as_html(lines)}")
    head = f'<meta charset="utf-8"/><title>{escape(printable(title))}</title><style>{PAGE_STYLE}</style>'
    return "\n".join(["<!DOCTYPE html>", f'<html lang="en"><head>{head}</head><body>', *parts, "</body></html>", ""])


def _log(value: Fraction) -> float:
    return log10(value.numerator) - log10(value.denominator)


def _is_row(line: Sequence[tuple[str, str]]) -> bool:
    return len(line) == 4 and line[2][0] == "bar"


def _row(line: Sequence[tuple[str, Any]], scale: Scale) -> str:
    label, numbers, (_, drawn), tag = line
    bar = f'<td style="{CELL}">{drawn and _bar(drawn, scale)}</td>'
    return (
        _cell(*label, wrap=len(label[1].strip()) > SHORT) + _cell(*numbers, wrap=False) + bar + _cell(*tag, wrap=False)
    )


def _cell(style: str, text: str, span: int = 1, wrap: bool = True) -> str:
    indent = 10 + 7 * (len(text) - len(text.lstrip())) * bool(text.strip())
    css = f"{CELL}padding-left:{indent}px;white-space:{'pre-wrap' if wrap else 'nowrap'};{STYLES.get(style, '')}"
    return f'<td colspan="{span}" style="{css}">{escape(printable(text.strip()))}</td>'


def _bar(drawn: Bar, scale: Scale) -> str:
    lower, upper = map(scale.position, drawn.interval)
    width = max(upper - lower, THINNEST)
    left = min(max((lower + upper - width) / 2, 0), SCALE - width)
    filled = f'<div style="margin-left:{left:.1f}px;width:{width:.1f}px;height:12px;background:#2f7fd1"></div>'
    return f'<div style="width:{SCALE}px;background:rgba(128,128,128,.2)">{filled}</div>'
