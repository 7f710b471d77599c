import pytest

from harnessctl.specs.criteria import criteria_in, possible_criteria
from harnessctl.specs.identifiers import files_named, mentions, requirements_in
from harnessctl.specs.markdown import Outline
from harnessctl.specs.markers import markers_in

SPEC = """\
# Totals

## Goal

Customers see the cost of an order.

## Acceptance Criteria

- [ ] FR-01: Lines are summed.
- [x] FR-02: No lines cost 0.

## Notes

- Ask finance.
"""


def outline(text):
    return Outline("spec.md", text)


def criteria(text):
    return [(criterion.id, criterion.text) for criterion in criteria_in([outline(text)])]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(
            ("- ", bullet)
            for bullet in ("* ", "+ ", "• ", "•", "– ", "1. ", "1) ", "（1）", "  - ", "-\t", "")
        ),
        *(
            ("## Acceptance Criteria", heading)
            for heading in (
                "## ACCEPTANCE CRITERIA",
                "## 3. acceptance criteria:",
                "##Acceptance Criteria",
                "## **Acceptance Criteria** ##",
                "**Acceptance Criteria**",
                "Acceptance criteria:",
                "Acceptance Criteria",
                "Acceptance Criteria\n---",
                "<h2>Acceptance Criteria</h2>",
                "## 验收标准",
                "## 受け入れ基準",
                "## 인수 기준",
                "## Critères d’acceptation",
                "## Hyväksymisehdot",
            )
        ),
        ("# Totals", "Shop specs\n\n# Totals"),
        ("# Totals", "---\ntitle: Totals\n---\n# Totals"),
        ("FR-0", "fr-0"),
        (" ", "\xa0"),
        ("FR-01:", "**FR-01**"),
        ("Criteria\n\n", "Criteria\n"),
        ("are summed", "are\n  summed"),
    ],
)
def test_a_spec_reads_the_same_however_it_is_typed(old, new):
    text = SPEC.replace(old, new)
    assert criteria(text) == [("FR-01", "Lines are summed."), ("FR-02", "No lines cost 0.")]
    found = requirements_in(outline(text))
    assert [requirement.id for requirement in found] == ["FR-01", "FR-02"]
    assert all(item.id in text.split("\n")[item.line - 1].upper() for item in found)


@pytest.mark.parametrize(
    "body",
    [
        "## Acceptance Criteria\n\nThe total is right\nto the cent.",
        "## Acceptance Criteria\n\n| Case | Result |\n|---|---|\n| Empty | 0 |",
        "## Acceptance Criteria\n\n```gherkin\nGiven an order\nThen it has a total\n```",
        "## Acceptance Criteria\n\n### Sums\n\n- It adds up.\n  - Even in cents.",
        "**Acceptance Criteria**\n\n**Sums**\n\n- It adds up.",
        "## Goal\n\nAcceptance criteria: it adds up.",
        "## Stories\n\n- Paying\n  - Acceptance criteria:\n    - It adds up.\n- Leaving",
        "## Stories\n\n1. **Given** an order, **when** it is paid, **then** it closes.",
    ],
)
def test_criteria_come_in_many_forms(body):
    assert len(criteria(f"# Totals\n\n{body}\n")) == 1


@pytest.mark.parametrize(
    "body",
    [
        "Customers see the cost of an order.",
        "## Goal\n\nSpeed.\n\n## Notes\n\n- Ask finance.",
        "## Goal\n\nWe will write the acceptance criteria later.",
        "## Acceptance Criteria\n\n<!-- - It adds up. -->\n\n- [ ]\n- [ ] FR-01:",
        "## Goal\n\n```\n## Acceptance Criteria\n- It adds up.\n```",
        "## Acceptance Criteria\n\nTBD.",
        "## 目标\n\n顾客能看到总价。",
    ],
)
def test_the_absence_of_criteria_is_proven(body):
    text = f"# Totals\n\n{body}\n"
    assert criteria(text) == []
    assert possible_criteria(outline(text)) is None


@pytest.mark.parametrize(
    "body", ["## Hyväksymisehdot\n\nSumma on oikein.", "## เกณฑ์\n\n- ถูกต้อง", "## Expected\n\n- It is right."]
)
def test_an_unknown_heading_may_hold_criteria(body):
    assert possible_criteria(outline(f"# Totals\n\n{body}\n")).line == 3


def test_a_title_is_not_a_criteria_heading():
    assert criteria("# Acceptance test runner\n\n## Goal\n\n- Run the tests.\n") == []


def test_an_id_cited_in_another_section_is_not_defined_twice():
    text = "## Requirements\n\n- FR-1: Sum.\n\n## Acceptance Criteria\n\n- FR-1: Of two.\n- FR-1: Of none.\n"
    assert [requirement.text for requirement in requirements_in(outline(text))] == ["Sum."]
    assert [identifier for identifier, _ in criteria(text)] == ["FR-1", "FR-1#2"]


@pytest.mark.parametrize(
    "line",
    [
        "The limit is TBD.",
        "limit: tbd",
        "- [ ] TODO",
        "todo: decide",
        "A [NEEDS CLARIFICATION: who?]",
        "期限：待定",
    ],
)
def test_markers_are_found_on_their_line(line):
    (marker,) = markers_in(outline(f"Some `wrapped\ncode` here.\n{line}\n"))
    assert (marker.line, marker.quote, marker.certain) == (3, line, True)


@pytest.mark.parametrize(
    "text",
    [
        "Show `TBD` when there is no date.",
        'Show "TBD" when there is no date.',
        "```\nTODO: decide\n```",
        "<!--\n\nTODO: decide\n-->",
        "Text <!-- TBD --> more.",
        "# TODO list app\n\nA status is TODO, DOING or DONE.",
        "- [x] No [NEEDS CLARIFICATION] markers remain",
        "订单状态为待定时不能发货。",
    ],
)
def test_what_is_not_a_marker(text):
    assert markers_in(outline(text)) == []


def test_a_marker_that_is_also_the_subject_is_uncertain():
    (marker,) = markers_in(outline("Users add todos.\n\n- **Todo**: one thing to do\n"))
    assert not marker.certain


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Meets FR-01 and nfr2.", ["FR-01", "NFR2"]),
        ("实现FR-01", ["FR-01"]),
        ("FR-01..FR-03", ["FR-01", "FR-02", "FR-03"]),
        ("FR-01–03", ["FR-01", "FR-02", "FR-03"]),
        ("FR-01/03", ["FR-01", "FR-03"]),
        ("Limit FR-01 to 50 rows", ["FR-01"]),
        ("SHA-256 in us-east-1 and docs/r2.md", []),
    ],
)
def test_mentions(text, ids):
    assert [identifier for identifier, _ in mentions(text)] == ids


def test_files_named():
    assert files_named(["Edit `./shop/cart.py`, and/or https://example.com/a.html."]) == ("shop/cart.py",)


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ("### Refunds\n\nA refund is never more than was paid.", 2),
        ("```gherkin\nScenario: refund\n  Given a paid order\n  Then it can be refunded\n```", 2),
        ("### Refunds\n\n```gherkin\nGiven a paid order\nThen it can be refunded\n```", 2),
        ("### Refunds\n\nThese apply to paid orders.\n\n- A refund is whole.", 2),
        ("Finance has agreed to these.", 1),
        ("### Notes\n\nAsk finance.", 1),
    ],
)
def test_a_list_does_not_hide_the_criteria_beside_it(more, count):
    assert len(criteria(f"# Totals\n\n## Acceptance Criteria\n\n- It adds up.\n\n{more}\n")) == count
