from kb.formats.convert import convert
from kb.formats.registry import Context

BASE = "signature\n b, f\nconditionals\nbirds{ (f | b) }\n"


def test_a_block_in_a_query_file_holds_queries(write, run):
    asked = write("ask.clq", "signature\n b, f\nconditionals\nq{ (!f | b), (f | b) }")
    answers = run(write("base.cl", BASE), asked)
    assert [(each.lower, each.upper) for each in answers.values()] == [(0, 0), (1, 1)]


def test_later_blocks_are_left_out_with_a_warning(write):
    context = Context()
    lines = list(convert([write("base.cl", BASE + "conditionals\nother{ (!f | b) }")], context))
    assert lines == ["uncertain b/0, f/0.", "usually :: f | b."]
    ((remark, place, _),) = context.remarks
    assert "the block other is left out" in remark.message and place.line == 5
