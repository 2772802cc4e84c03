"""The options of each command."""

import argparse
from collections.abc import Sequence

from kb.formats.registry import FORMATS, MISSION_TIME
from reasoner.api import SOLVERS
from reasoner.modes import MODES
from reasoner.version import VERSION

COMMANDS = ("run", "check", "convert", "fit")
OF_RUN = ("-e", "-q", "--each", "--report", "--why", "--narrow", "--importance", "--cut-sets", "--json")
OVERVIEW = """commands:
  reasoner [FILE...]         the shell
  reasoner run FILE...       answer the queries in files; see `reasoner run --help`
  reasoner check FILE...     find conflicts and likely mistakes
  reasoner convert FILE...   print other formats in the reasoner's own language
  reasoner fit MODEL TABLE   print the model with each weight `?` fitted to the cases"""


def parsed(words: Sequence[str]) -> tuple[str, argparse.Namespace]:
    """The command, which is empty for the shell, and its options."""
    command = words[0] if words and words[0] in COMMANDS else ""
    parser = _parser(command)
    if not command and (misplaced := [word for word in words if word.partition("=")[0] in OF_RUN]):
        parser.error(f"{misplaced[0]} is an option of `reasoner run FILE...`")
    options = parser.parse_intermixed_args(words[bool(command) :])
    if options.each:
        for name in ("json", "why", "report", "narrow", "importance", "cut_sets"):
            if getattr(options, name):
                parser.error(f"--each writes CSV, and cannot be combined with --{name.replace('_', '-')}")
        if options.mode == "all":
            parser.error("--each answers in one mode")
    return command, options


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"reasoner {command}".strip(),
        description="Exact, tight probability bounds from facts, rules and weighted conditionals.",
        epilog=None if command else OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(each=None, widen=0, timeout=60, solver="auto")
    add = parser.add_argument
    if command == "fit":
        add("model", metavar="MODEL", help="a knowledge base with weights written `?`")
        add("table", metavar="TABLE", help="a CSV file with a row for each case")
        add("--confidence", type=float, default=0.95, help="with which all the intervals hold (default: 0.95)")
    else:
        add("files", metavar="FILE", nargs="+" if command else "*", help=f"read by its suffix: {', '.join(FORMATS)}")
    if command == "run":
        add("-e", dest="evidence", action="append", default=[], help="assert or observe this first")
        add("-q", dest="queries", metavar="QUERY", action="append", default=[], help="ask this last")
        add("--each", metavar="TABLE", help="answer with each row of a CSV file as evidence, and write CSV")
        add("--report", metavar="FILE.html", help="also write a page with the answers, their reasons and charts")
        add("--why", action="store_true", help="explain each answer")
        add("--narrow", action="store_true", help="rank the intervals that it would pay most to narrow")
        add("--importance", action="store_true", help="rank the basic events")
        add("--cut-sets", action="store_true", help="count the minimal cut sets, and list the likeliest")
        add("--limit", metavar="N", type=int, default=20, help="of the cut sets that are listed (default: 20)")
    if command in ("run", ""):
        add("--mode", choices=[*MODES, "all"], default="bounds", help="how much to presume (default: bounds)")
    if command in ("run", "check"):
        add("--json", action="store_true", help="print one JSON object a line")
    if command in ("run", "check", ""):
        add("--widen", metavar="AMOUNT", help="widen every weight, by 0.01 or by 10%%")
        add("--timeout", metavar="SECONDS", type=float, help="for each answer (default: 60)")
        add("--solver", choices=SOLVERS, help="z3 solves every linear program with z3")
    add("--mission-time", metavar="HOURS", type=float, default=MISSION_TIME, help="of fault trees (default: 8760)")
    add("--verbose", action="store_true", help="show each stage of the work, with its size and time")
    add("--version", action="version", version=f"reasoner {VERSION}")
    return parser
