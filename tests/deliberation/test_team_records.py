import pytest

from harnessctl.documents import decisions
from harnessctl.documents.decision_page import DecisionPage
from harnessctl.workspace.policy.model import Policy
from tests.support.debating import QUESTION, council, turns
from tests.support.reviewing import start_change

NYGARD = "# 7. {0}\n\nDate: 2025-01-09\n\n## Status\n\n{1}\n\n## Context\n\nLong ago.\n\n## Decision\n\n{2}\n"
MADR = "---\nstatus: {1}\n---\n# {0}\n\n## Decision Drivers\n\nLong ago.\n\n## Decision Outcome\n\n{2}\n"


@pytest.mark.parametrize(
    ("top", "status"),
    [
        ('---\ntitle: x\nstatus: "Accepted"\n---\n# T', "accepted"),
        ("---\nstatus: superseded by ADR-0009\n---\n# T", "superseded"),
        ("---\nstatus: on hold\n---\n# T", "on hold"),
        ("---\nnav: 1\n---\n# T", ""),
        ("# T\n\n* Status: rejected\n* Date: 2020-01-01", "rejected"),
        ("# T\n\n**Status**: ✅ Approved", "accepted"),
        ("# T\n\n| Status | Proposed |\n|---|---|", "proposed"),
        ("T\n=\n\nStatus\n------\n\nProposed, to be accepted in May", "proposed"),
        ("# T\n\n## Status\n\nAccepted\n\nSuperceded by [9. U](0009-u.md)", "superseded"),
        ("# T\n\n## Status\n\nAccepted\n\nSupersedes [1. S](0001-s.md)", "accepted"),
        ("# T\n\n## Status\n\nAccepted, partly superseded by 9", "accepted"),
        ("# T\n\n## Status\n\n~~Accepted~~ Deprecated", "deprecated"),
        ("# T\n\n## Status\n\n- 2020-01-01 Proposed\n- 2020-02-01 Accepted", "accepted"),
        ("# T\n\n## Status\n\nNot accepted", "not accepted"),
        ("# T\r\rStatus: accepted", "accepted"),
        ("# T\n\n## 状态\n\n已接受", "accepted"),
        ("# T\n\n## Context\n\n```\nstatus: rejected\n```", ""),
    ],
)
@pytest.mark.parametrize("heading", ["Decision", "Decision Outcome"])
def test_a_status_is_read_and_written_where_the_page_has_it(top, status, heading):
    page = DecisionPage("0007-t.md", f"{top}\n\n## {heading}\n\nStatus: 404 for all.\n")
    assert (page.title, page.status) == ("T", status)
    for word in ("Superseded by ADR-0009", "Rejected", "Accepted"):
        changed = DecisionPage(page.path, page.with_status(word))
        assert (changed.status, changed.decision) == (word.split()[0].lower(), page.decision)


@pytest.mark.parametrize(
    ("folder", "form", "top", "heading", "ended"),
    [
        (
            "docs/decisions",
            MADR,
            "---\nstatus: proposed",
            "Decision Outcome",
            'status: "superseded by ADR-0008"',
        ),
        (
            "design/log",
            NYGARD,
            "# 8. API style",
            "Decision",
            "Superseded by [8. API style](0008-api-style.md)",
        ),
    ],
)
def test_the_next_record_is_written_in_the_teams_form(project, model, folder, form, top, heading, ended):
    project.write(".adr-dir", "design/log\r\n" * (form is NYGARD))
    project.write(old := f"{folder}/0007-graphql.md", form.format("GraphQL", "accepted", "Only GraphQL."))
    project.write(f"{folder}/0002-logs.md", form.format("Logs", "accepted", "Log in JSON."))
    project.write(f"{folder}/0003-soap.md", form.format("API", "deprecated", "Only SOAP, not REST."))
    project.write(f"{folder}/0000-template.md", form.format("API", "accepted", "{REST or other}"))
    project.write(f"{folder}/index.md", "# Decisions\n\nREST and more.")
    earlier = [
        {"path": path, "effect": "overturns", "note": "It rules REST out."} for path in (old, "made/up.md")
    ]
    model.respond = council(title="API style", earlier_decisions=earlier)
    record = project.run("deliberate", QUESTION, "--quick", "api", "--json").json

    assert (record["path"], record["decisions_read"]) == (f"{folder}/0008-api-style.md", [old])
    assert all("Only GraphQL." in seen.shared for seen in turns(model))
    assert len(list((project.root / folder).iterdir())) == 6
    text = (project.root / record["path"]).read_text()
    assert text.startswith(top) and text.index(f"## {heading}\n") < text.index("## Context")
    assert "(0007-graphql.md): Overturned" in text and "made/up" not in text

    assert "--supersedes 0007-graphql" in project.run("decision", "accept", "8").err
    assert project.run("decision", "accept", "8", "--supersedes", "7", "--json").json["participants"]
    assert ended in (project.root / old).read_text()
    listed = {one["id"][:4]: one["status"] for one in project.run("decision", "list", "--json").json}
    assert listed == {"0002": "accepted", "0003": "deprecated", "0007": "superseded", "0008": "accepted"}
    assert "Log in JSON." in project.run("decision", "show", "logs").out
    assert project.run("decision", "outcome", "logs", "It held.").code == 2


def test_accepted_decisions_bind_a_review_and_a_change_cannot_alter_which(project, model):
    project.write("doc/adr/0001-sums.md", NYGARD.format("Sums", "Accepted", "Count every line."))
    project.write("doc/adr/0002-idea.md", NYGARD.format("Idea", "Proposed", "Perhaps round up."))
    project.commit()
    start_change(project)
    project.write("doc/adr/0001-sums.md", NYGARD.format("Sums", "Deprecated", "Count every line."))
    project.write("doc/adr/0002-idea.md", NYGARD.format("Idea", "Accepted", "Perhaps round up."))
    project.run("review", "--policy-ref", "main")
    shared = model.requests[0].shared
    assert shared.count('kind="decision"') == 1 and 'kind="decision" path="doc/adr/0001-sums.md"' in shared


def test_past_the_budget_the_oldest_are_given_by_title(project, monkeypatch):
    for number in (1, 2):
        project.write(f"adr/{number}-x.md", NYGARD.format(f"Title {number}", "Accepted", "Rule. " * 50))
    monkeypatch.setattr(decisions, "MAX_BINDING_TOKENS", 150)
    old, new = decisions.decision_documents(project.workspace, project.workspace, Policy(), None)
    assert "Title 1" in old.text and "Rule." not in old.text
    assert "Rule." in new.text and "Long ago" not in new.text


def test_rejecting_writes_the_status_into_the_page(project):
    page = project.write("docs/adr/0007-cents.md", NYGARD.format("Cents", "Proposed", "Prices are in cents."))
    assert project.run("decision", "reject", "7", "--json").json["status"] == "rejected"
    assert "## Status\n\nRejected\n" in page.read_text()
