"""Styled lines as one HTML table for notebooks, with every interval drawn on the same scale.

Styles are inline, since notebooks drop style sheets, and colours suit both light and dark themes.
"""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from kb.errors import printable
from reasoner.results.intervals import Bar

SCALE = 240  # pixels from 0 to 1
THINNEST = 3
CELL = "text-align:left;padding:2px 10px;border:0;background:none;overflow-wrap:anywhere;"
STYLES = {"query": "font-weight:600", "heading": "font-weight:600", "note": "opacity:.7", "error": "color:#d9534f"}
AXIS = f'<div style="width:{SCALE}px;display:flex;justify-content:space-between;font-size:80%;opacity:.7">'
AXIS += "<span>0</span><span>0.5</span><span>1</span></div>"


def as_html(lines: Iterable[Sequence[tuple[str, str]]]) -> str:
    rows: list[Sequence[tuple[str, str]]] = []
    for line in lines:
        if _is_row(line) and not line[0][1].strip() and rows:  # a label that was too long for a terminal's column
            line = [*rows.pop(), *line[1:]]
        rows.append(line)
    cells = [_row(line) if _is_row(line) else _cell(line[0][0], "".join(text for _, text in line), 4) for line in rows]
    if any(map(_is_row, rows)):
        cells.insert(0, f'<td colspan="2" style="{CELL}"></td><td colspan="2" style="{CELL}">{AXIS}</td>')
    body = "".join(f'<tr style="background:none">{each}</tr>' for each in cells)
    style = "border-collapse:collapse;table-layout:auto;color:inherit"
    return f'<table class="tex2jax_ignore mathjax_ignore" style="{style}">{body}</table>'


def _is_row(line: Sequence[tuple[str, str]]) -> bool:
    return len(line) == 4 and line[2][0] == "bar"


def _row(line: Sequence[tuple[str, Any]]) -> str:
    label, numbers, (_, drawn), tag = line
    bar = f'<td style="{CELL}">{drawn and _bar(drawn)}</td>'
    return _cell(*label) + _cell(*numbers, wrap=False) + bar + _cell(*tag, wrap=False)


def _cell(style: str, text: str, span: int = 1, wrap: bool = True) -> str:
    indent = 10 + 7 * (len(text) - len(text.lstrip())) * bool(text.strip())
    css = f"{CELL}padding-left:{indent}px;white-space:{'pre-wrap' if wrap else 'nowrap'};{STYLES.get(style, '')}"
    return f'<td colspan="{span}" style="{css}">{escape(printable(text.strip()))}</td>'


def _bar(drawn: Bar) -> str:
    lower, upper = (float(end) * SCALE for end in drawn.interval)
    width = max(upper - lower, THINNEST)
    left = min(max((lower + upper - width) / 2, 0), SCALE - width)
    filled = f'<div style="margin-left:{left:.1f}px;width:{width:.1f}px;height:12px;background:#2f7fd1"></div>'
    return f'<div style="width:{SCALE}px;background:rgba(128,128,128,.2)">{filled}</div>'
