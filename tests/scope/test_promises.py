"""What may become of a criterion or a task, once it has been undertaken, with nobody's approval."""

from dataclasses import replace

import pytest

from harnessctl.ledger.entries import Judged
from harnessctl.scope.promises import dropped, promised_by
from harnessctl.specs.criteria import criteria_in
from harnessctl.specs.markdown import Outline
from harnessctl.specs.plan import Plan, PlanTask
from harnessctl.specs.requirements import labelled_demands, named_demands, with_bare_requirements

SPEC = """## Acceptance criteria

- FR-01: The total handles these cases:
  - A free item adds 0.
  - A voucher lowers it.

### FR-02: Special orders

A gift order totals 0, and a return
lowers the total.
"""


def plan(spec=SPEC, name="T1", title="Handle an empty order", status="pending"):
    return Plan(
        epic_id="sh-1",
        title="Totals",
        format="harness",
        spec_paths=("spec.md",),
        paths=frozenset(),
        criteria=tuple(criteria_in([Outline("spec.md", spec)])),
        tasks=(PlanTask(id=name, title=title, status=status, path="tasks.md"),),
    )


@pytest.mark.parametrize(
    ("edit", "needs_approval"),
    [
        ({"spec": SPEC.replace("  - A voucher lowers it.\n", "")}, True),
        ({"spec": SPEC.replace(", and a return\nlowers the total", "")}, True),
        ({"spec": SPEC.replace("a return\nlowers", "a\nreturn lowers")}, False),
        ({"spec": SPEC.replace("adds 0.\n", "adds 0.\n  - Tax is left out.\n")}, False),
        ({"spec": SPEC.replace("adds 0.", "adds 0.5.")}, True),
        ({"spec": SPEC.replace("lowers it.", "lowers it, unless that is hard.")}, True),
        ({"status": "unknown"}, True),
        ({"status": "done", "title": "Deferred to a later release"}, True),
        ({"status": "done", "title": "Handle an empty order, in shop.py"}, False),
        ({"name": "T2", "status": "done", "title": "Handle an empty order, in shop.py"}, False),
        ({"title": "Return 0 for no lines"}, False),
    ],
)
def test_only_what_asks_for_less_needs_approval(edit, needs_approval):
    assert any(dropped([], [promised_by(plan())], plan(**edit))) == needs_approval


TWINS = "## Acceptance criteria\n\n- It is stored.\n- Admins only.\n- It is removed.\n- Admins only.\n"
EXAMPLE = '## Acceptance criteria\n\n- FR-01: The reply is:\n\n```json\n{"total": 1, "tax": 2}\n```\n'
LABELLED = EXAMPLE.replace("```json", "**Example**\n\n```json")


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        (TWINS, TWINS.removesuffix("- Admins only.\n"), 1),
        (TWINS, TWINS.replace("- It is stored.", "- It is new.\n- It is stored."), 0),
        (EXAMPLE, EXAMPLE.replace(', "tax": 2', ""), 1),
        (LABELLED, LABELLED.replace(', "tax": 2', ""), 1),
        (f"{TWINS}\n## How to test:\n\n```\nmake\n```\n", f"{TWINS}\n## How to test:\n\n```\ntox\n```\n", 0),
        (EXAMPLE, EXAMPLE.replace("```json", "For example:\n\n```json"), 0),
    ],
)
def test_a_twin_and_a_criterions_code_are_owed_too(before, after, count):
    assert len(list(dropped([], [promised_by(plan(before))], plan(after)))) == count


@pytest.mark.parametrize(
    ("second", "count"),
    [
        ({"status": "cancelled"}, 1),
        ({"status": "done"}, 0),
        ({"status": "done", "name": "T3", "title": "Handle an empty order, in the cart"}, 0),
    ],
)
def test_a_task_does_not_live_on_in_its_finished_twin(second, count):
    def with_twin(**twin):
        return replace(plan(), tasks=(*plan(status="done").tasks, *plan(**{"name": "T2"} | twin).tasks))

    assert len(list(dropped([], [promised_by(with_twin())], with_twin(**second)))) == count


def test_a_task_that_is_struck_out_does_not_live_on_in_a_similar_one():
    def both(first, second):
        return replace(first, tasks=(*first.tasks, *second.tasks))

    delete = {"name": "T2", "title": "Add the delete endpoint"}
    before = both(plan(title="Add the create endpoint"), plan(**delete))
    after = both(plan(title="Add the create endpoint now", status="done"), plan(**delete, status="cancelled"))
    assert [each.summary for each in dropped([], [promised_by(before)], after)] == [
        "Drops the task T2: Add the delete endpoint"
    ]


def test_a_task_that_is_put_under_an_optional_one_is_dropped():
    (task,) = plan().tasks
    later = PlanTask(id="T0", title="Later", status="pending", optional=True, path="tasks.md")
    assert any(dropped([], [promised_by(plan())], replace(plan(), tasks=(later, replace(task, parent="T0")))))


def passed(plan):
    facts = {"topic": "", "content": "", "verdict": "READY", "passed": True, "is_round": True}
    return Judged(council="plan_council", promised=promised_by(plan), **facts)


@pytest.mark.parametrize(
    ("bullets", "is_dropped"), [("NAb", False), ("Ab", False), ("B", True), ("AA", True)]
)
def test_a_plan_that_passes_again_may_reword_a_criterion_that_has_moved_down(bullets, is_dropped):
    texts = {"A": "It adds up.", "B": "No lines total 0.", "b": "An empty order totals 0.", "N": "It rounds."}
    first, second = (
        plan("## Acceptance criteria\n\n" + "".join(f"- {texts[name]}\n" for name in names))
        for names in ("AB", bullets)
    )
    assert any(dropped([passed(first), passed(second)], [], second)) == is_dropped


def test_a_task_that_was_retitled_while_open_may_then_be_finished():
    runs, finished = [passed(plan(title="Return 0"))], plan(title="Return 0", status="done")
    assert not any(dropped(runs, [promised_by(plan())], finished, is_done=True))


def test_a_task_that_has_moved_down_a_list_may_get_a_note():
    moved = replace(plan(), tasks=(*plan(title="Add up", status="done").tasks, *plan(name="T2").tasks))
    noted = plan(name="T2", title="Handle an empty order, in the cart", status="done")
    assert not list(dropped([], [promised_by(plan()), promised_by(moved)], noted))


@pytest.mark.parametrize(("text", "count"), [("It SHALL add up\n\n- Tax too", 0), ("It MAY add up", 1)])
def test_a_bullet_may_be_added_to_a_requirement_with_no_full_stop(text, count):
    def openspec(text):
        spec = f"### Requirement: Totals\n{text}\n\n#### Scenario: Two lines\n- THEN it is their sum\n"
        return replace(plan(), criteria=tuple(named_demands([Outline("spec.md", spec)]).criteria))

    assert len(list(dropped([], [promised_by(openspec("It SHALL add up"))], openspec(text)))) == count


def test_the_parts_of_a_requirement_that_is_its_own_criterion_are_owed():
    def spec_kit(parts):
        spec = f"### Functional Requirements\n\n- **FR-001**: The total MUST be:\n{parts}"
        demands = labelled_demands([Outline("spec.md", spec)])
        return replace(plan(), criteria=tuple(with_bare_requirements(demands)))

    before = promised_by(spec_kit("  - the sum\n  - never below zero\n  - **Status**: Draft\n"))
    (loosening,) = dropped([], [before], spec_kit("  - the sum\n  - **Status**: Done\n"))
    assert "never below zero" in loosening.summary
