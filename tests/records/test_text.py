import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnessctl.records.text import in_columns, inert, inert_json, one_line, slugify, whole_word_slug

awkward_text = st.text(st.sampled_from(list(':#[ \t\n\r\x1b\x85\u202e\\"a退')))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone\rover", "\\x1b[2Jgone\\rover"),
        ("a\u202eb\udcff", "a\\u202eb\\udcff"),
        ("x\n  ::error::no", "x\n  : :error::no"),
        ("see ##[group]", "see ## [group]"),
        ("std::vector\n\t退款", "std::vector\n\t退款"),
    ],
)
def test_inert(text, shown):
    assert inert(text) == shown


@given(awkward_text)
def test_inert_text_holds_no_runner_command(text):
    shown = inert(text)
    assert "##[" not in shown
    assert not any(line.lstrip().startswith("::") for line in shown.splitlines())
    assert inert(shown) == shown


@given(awkward_text)
def test_inert_json_keeps_the_value(text):
    printed = inert_json({text: [text]})
    assert json.loads(printed) == {text: [text]}
    assert inert(printed) == printed


@pytest.mark.parametrize(("limit", "slug"), [(15, "partial-refunds"), (14, "partial"), (4, "part")])
def test_a_slug_is_cut_between_words(limit, slug):
    assert whole_word_slug("Partial refunds now", limit) == slug


def test_one_line_joins_and_shortens():
    assert one_line(" two\n lines ") == "two lines"
    assert one_line("x" * 50, limit=10) == "x" * 9 + "…"


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("CSV: export!", "csv-export"),
        ("../../x", "x"),
        ("部分 退款", "部分-退款"),
        ("हिन्दी", "हिन्दी"),
        ("?!", ""),
    ],
)
def test_slugify(title, slug):
    assert slugify(title) == slug


def test_columns_line_up_after_wide_characters():
    assert in_columns([("sh-1-退款", "SPEC"), ("sh-2-totals", "PLAN")]) == [
        "sh-1-退款    SPEC",
        "sh-2-totals  PLAN",
    ]
