"""Scripted reviewers and examiners, and a small change for them to review."""

import re

from tests.support.model_server import EMPTY_REVIEW

BUG = "    return sum(prices[1:])"
BUGGY = f'''def total(prices):
    """The order's total, in cents."""
{BUG}


def is_free(prices):
    return total(prices) == 0
'''
FIX = "    return sum(prices)"
FIXED = BUGGY.replace(BUG, FIX)
# As another tool's vote states the criteria of the sound epic.
BOTH_MET = [{"id": "FR-01", "status": "met"}, {"id": "fr-02", "status": "Met"}]


def finding(severity="high", quote=BUG, path="shop.py", title="The first line is left out"):
    return {
        "severity": severity,
        "title": title,
        "path": path,
        "quote": quote,
        "explanation": "An order of 100 and 250 totals 250.",
        "recommendation": "Add up every line.",
    }


def ruling(word, quote="", path="shop.py"):
    return {"ruling": word, "path": path, "quote": quote, "explanation": "As the quote shows."}


def seat_of(seen):
    named = re.match(r"Your seat: (\S+)", seen.task)
    return named[1] if named else "examiner"


def script(examiner=None, **seats):
    """Each seat's findings, or a whole reply or a fault. The examiner gives every finding one ruling."""
    examiner = examiner or ruling("stands")

    def respond(seen):
        if seat_of(seen) != "examiner":
            # A joint request names several.
            named = re.findall(r"^Your seat: (\S+)", seen.task.replace("-", "_"), re.MULTILINE)
            said = next((seats[name] for name in named if name in seats), EMPTY_REVIEW)
            return {"summary": "See the findings.", "findings": said} if isinstance(said, list) else said
        if not isinstance(examiner, dict):
            return examiner
        names = re.findall(r"^Finding (F-\w{8})", seen.task, re.MULTILINE)
        return EMPTY_REVIEW | {"rulings": [examiner | {"finding_id": name} for name in names]}

    return respond


def start_change(project, text=BUGGY):
    project.git("switch", "--quiet", "--create", "totals")
    project.write("shop.py", text)
    project.commit()


def finish_tasks(project, epic):
    for task in project.run("task", "list", epic, "--json").json:
        assert project.run("receipt", "record", task["id"], "--", "true").code == 0
        assert project.run("task", "done", task["id"]).code == 0


def open_with_finished_epic(pipeline, text, stage):
    """The epic is being built on `main`. The pull request finishes it and, uncommitted, moves it on."""
    project = pipeline.project
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="EXECUTE", base_commit=project.commit())
    pipeline.open()
    project.write("shop.py", text)
    project.commit()
    finish_tasks(project, epic)
    project.edit_json(state, current_stage=stage)
    return epic


def revise_spec(project, epic, remark):
    path = project.root / f".harness/specs/{epic}.md"
    path.write_text(path.read_text().replace("## Goal\n", f"## Goal\n\n{remark}\n"))
