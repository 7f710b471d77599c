"""Runs the checks on a project, with no council around them."""

import json

from harnessctl.documents.epic import plan_documents
from harnessctl.dossier.model import Dossier
from harnessctl.records.councils import council_named
from harnessctl.reviewers.checks import run_checks
from harnessctl.secrets.masking import Masker
from harnessctl.specs.formats import load_plan
from harnessctl.workspace.policy.model import Policy
from tests.support.changes import load_change


def dossier_of(project, council, epic=None, **fields):
    """The change is what differs from HEAD."""
    workspace, council = project.workspace, council_named(council)
    change = None
    if council.judges_change:
        project.git("add", "--all")
        change = load_change(workspace, Policy(), staged=True)
    return Dossier(
        council=council,
        risk=fields.pop("risk", "medium"),
        policy=Policy(),
        workspace=workspace,
        trusted=workspace,
        masker=Masker(workspace.state_dir),
        documents=tuple(plan_documents(workspace, epic, council)) if epic else (),
        plan=load_plan(workspace, epic) if epic else None,
        change=change,
        tree=change and change.tree,
        **fields,
    )


def findings_in(dossier, check=None):
    seats = run_checks(dossier, dossier.council.seats)
    return [finding for found in seats.values() for finding in found if check in (None, finding.check)]


def reviewed(project, check, before, after):
    """One check's findings for a change between two sets of files; None deletes a file."""
    for path, text in before.items():
        project.write(path, text)
    if before:
        project.commit()
    for path, text in after.items():
        if text is None:
            (project.root / path).unlink()
        else:
            project.write(path, text)
    return findings_in(dossier_of(project, "acceptance"), check)


def severities(findings):
    return {finding.path: finding.severity for finding in findings}


class SoundEpic:
    """An epic that passes every plan check, with ways to spoil it."""

    def __init__(self, project):
        self.project = project
        self.id = project.sound_epic()
        self.spec = f".harness/specs/{self.id}.md"

    def task_path(self, number):
        return f".harness/tasks/{self.id}.{number}.json"

    def task(self, number, **fields):
        path = self.task_path(number)
        if (self.project.root / path).exists():
            fields = self.project.read_json(path) | fields
        new = {"id": f"sh-1.{number}", "epic_id": self.id, "title": f"Step {number}"}
        self.project.write(path, json.dumps(new | {"acceptance_criteria": ["It runs."]} | fields, indent=2))

    def feature(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        self.project.write(f".harness/features/{self.id}/{name}", text)

    def receipt(self, number, passed=True, **fields):
        receipt = {"task_id": f"sh-1.{number}", "smoke": {"passed": passed}}
        self.feature(f"receipts/sh-1.{number}.json", receipt | fields)

    def append(self, text):
        self.project.write(self.spec, (self.project.root / self.spec).read_text() + text)

    def documents(self, council):
        return plan_documents(self.project.workspace, self.id, council_named(council))

    def findings(self, council, check=None, **fields):
        return findings_in(dossier_of(self.project, council, self.id, **fields), check)

    def found(self, council, check=None, **fields):
        return [(finding.check, finding.severity) for finding in self.findings(council, check, **fields)]
