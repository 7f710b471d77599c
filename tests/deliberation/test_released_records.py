"""The files in written_by_0_1/ are as version 0.1.0 wrote them, with a scripted model."""

import json
import shutil
from pathlib import Path

import pytest

from harnessctl.documents.decisions import decision_documents
from harnessctl.personas.distilling.commits import written_by
from harnessctl.personas.distilling.kept_text import kept_for
from harnessctl.personas.distilling.sources import SourceText
from harnessctl.personas.distilling.updating import unseen
from harnessctl.personas.quality import check_quality
from harnessctl.personas.store import PersonaFolder, Store
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.policy.model import Policy
from tests.support.debating import council
from tests.support.distilling import NOTES

OLD = Path(__file__).with_name("written_by_0_1")


@pytest.fixture
def page(project):
    shutil.copytree(OLD, project.root / ".harness")
    return next((project.root / ".harness/decisions").glob("*.md"))


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(whole, part, strict=True))
    return whole == part


def told(project, epic=None):
    return "".join(
        one.text for one in decision_documents(project.workspace, project.workspace, Policy(), epic)
    )


def test_a_record_opens_whole_and_binds_only_its_epic(project, page):
    stored = json.loads(page.with_suffix(".json").read_text())
    assert holds(project.run("decision", "show", "graphql", "--json").json, stored)
    assert "proposed  done       Build it as gRPC." in project.run("decision", "list").out
    assert all(words in told(project, stored["epic_id"]) for words in ("as gRPC", "No Java", "It held."))
    assert told(project) == ""


def test_a_record_takes_a_ruling_and_a_status(project, model, page):
    model.respond = council(decision="Build it as SOAP.")
    assert project.run("decision", "follow-up", "graphql", "--ruling").code == 0
    assert project.run("decision", "accept", "graphql", "--json").json["status"] == "accepted"
    assert "as SOAP" in told(project) and "as gRPC" not in told(project)
    old = next(OLD.glob("decisions/*.md")).read_text()
    assert set(old.split("\n")) <= set(page.read_text().split("\n"))


def test_a_persona_opens_whole_and_its_commits_are_not_read_again(project, page):
    persona = Store(project.workspace).find("keeper")
    assert persona.text == (OLD / "personas/maintainer/persona.md").read_text()
    assert [len(part) for part in (persona.mental_models, persona.values, persona.anti_patterns)] == [3, 1, 1]
    assert {check.status for check in check_quality(persona)} == {"pass"}

    (folder := PersonaFolder(project.workspace).kept_text / "maintainer").mkdir(parents=True)
    shutil.copy(next(OLD.glob("*.json")), folder)
    project.git("-c", "user.name=lead", "commit", "--allow-empty", "--date=2027-01-02T12:00", "-m", NOTES)
    commits = [
        SourceText(name=name, text=text) for name, text in written_by(Repository(project.root), "lead")
    ]
    assert commits and unseen(commits, kept_for(project.workspace, persona)) == []
