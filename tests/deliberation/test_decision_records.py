import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from markdown_it import MarkdownIt

from harnessctl.deliberation.archive import Archive
from harnessctl.documents.decisions import decision_documents
from harnessctl.records.decisions import Decision
from harnessctl.workspace.policy.model import Policy
from tests.support.debating import QUESTION, council, in_round, mark, speaker_of, turns
from tests.support.model_server import FAULTS

PAIR = ("--members", "architect+engineer")


@pytest.fixture
def page(project, model):
    model.respond = council()
    project.write("notes.md", "Partners poll hourly.\n")
    record = project.run(
        "deliberate", QUESTION, *PAIR, "--context", "notes.md", "--look-back", "0", "--json"
    ).json
    model.requests.clear()
    return project.root / record["path"]


def transcript(page):
    return page.parent / "transcripts" / page.name


def binding(project, epic=None, policy=None):
    return decision_documents(project.workspace, project.workspace, policy or Policy(), epic)


def test_a_record_is_one_page_and_its_transcript_has_every_section(page):
    assert page.name == f"{date.today()}_should-the-new-api-be-rest-or-graphql.md"
    assert re.findall("^## (.*)", page.read_text(), re.M) == [
        "Decision",
        "Context",
        "Dissent",
        "More Information",
    ]
    assert f"[transcript](transcripts/{page.name})" in page.read_text()
    sections = "Rationale,Implementation Notes,User Impact,Evidence Base,Risk & Compliance,Operations Impact"
    sections += ",Supply Chain & Cost,Financial Analysis,Dissenting Views,Confidence Level"
    assert all(f"\n### {title}\n" in transcript(page).read_text() for title in sections.split(","))


@pytest.mark.parametrize("existing", [{}, {"0001-first.md": "## Decision\n\n8"}])
def test_records_made_at_once_never_overwrite_each_other(project, existing):
    for name, text in existing.items():
        project.write(f"docs/adr/{name}", text)
    archive = Archive(project.workspace, Policy(decisions_folder="docs/adr"))
    decisions = [Decision(question="../Same?", convened_by=str(number)) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda one: archive.add(one, lambda d, _: f"## Decision\n\n{d.convened_by}", repr), decisions
            )
        )
    pages = [(project.root / one.path).read_text()[-1] for one in archive.all()]
    assert sorted(pages) == list("01234567" + "8" * len(existing))
    name = "0009-same.md" if existing else f"{date.today()}_same.md"
    assert archive.find("ADR-9" if existing else name).path == f"docs/adr/{name}"


@pytest.mark.parametrize(
    ("flags", "speakers", "heading"),
    [
        (("--ask", "Marcus", "What of caching?"), ["Marcus"], "Follow-up"),
        (("--add", "finance"), ["Chair", "David", "David"], "New speaker"),
        (("--dig", "Caching"), ["Chair", "Marcus", "Serena"], "Dispute"),
    ],
)
def test_a_follow_up_keeps_peoples_edits(project, model, page, flags, speakers, heading):
    edited, before = (
        (transcript(page).read_text() + "\nOur own note.").replace("\n", "\r\n").encode(),
        page.read_bytes(),
    )
    transcript(page).write_bytes(edited)
    result = project.run("decision", "follow-up", "graphql", *flags)

    assert (result.code, page.read_bytes()) == (0, before)
    assert sorted(map(speaker_of, turns(model))) == speakers
    assert all("Partners poll hourly." in seen.shared and seen.cache_read for seen in turns(model))
    assert not any("Assessment #" in seen.text for seen in in_round(model, 1))
    assert transcript(page).read_bytes().startswith(edited + f"\r\n\r\n## {heading} (".encode())
    assert f"Answer {mark(speakers[0])}" in result.out
    assert len(project.run("decision", "show", "graphql", "--json").json["follow_ups"]) == 1


def test_a_ruling_becomes_the_decision_everywhere_until_one_is_accepted(project, model, page):
    page.write_text(page.read_text().replace("as REST.", "as REST, with ETags.") + "\n## Ours\n\nA note.\n")
    model.respond = council(decision="Build it as gRPC.", adopts="", consequences=["Clients need stubs."])
    record = project.run("decision", "follow-up", "graphql", "--ruling", "--json").json
    assert (record["synthesis"]["decision"], record["dissent"]) == (
        "Build it as gRPC.",
        ["architect", "engineer"],
    )
    assert project.run("decision", "accept", "graphql").code == 0
    listed, (document,) = project.run("decision", "list").out, binding(project)
    for text in (page.read_text(), listed, document.text):
        assert "as gRPC" in text and "as REST" not in text
    assert all(kept in page.read_text() for kept in ("## Ours\n\nA note.", "Clients need stubs."))
    assert "with ETags" in transcript(page).read_text()
    assert "--supersedes" in project.run("decision", "follow-up", "graphql", "--ruling").err


def test_code_and_addresses_are_written_as_they_are(project, model):
    said = "Call Walk::new, as https://example.com/a_b?x=1&y=2#c says.\n```rust\nlet a = B::<u8>::c();\n```"
    model.respond = council(decision=said, rationale="[transcript](transcripts/other.md)")
    page = project.root / project.run("deliberate", "Use std::fs?", *PAIR, "--json").json["path"]
    for text in (page.read_text(), transcript(page).read_text()):
        assert said.replace(".\n```", ".\n\n```") in text and "std::fs?\n" in text
    assert project.run("decision", "show", "std", "--json").json["transcript"].endswith(page.name)


def test_a_follow_up_that_fails_changes_nothing(project, model, page):
    before = page.read_bytes()
    model.respond = lambda seen: FAULTS["refusal"]
    assert project.run("decision", "follow-up", "graphql", "--ruling").code == 4
    for flags in (("--ask", "finance", "Why?"), ("--ask", "engineer"), ("--add", "Serena"), ()):
        assert project.run("decision", "follow-up", "graphql", *flags).code == 2
    assert page.read_bytes() == before


def test_an_outcome_ends_the_look_back_and_teaches_those_who_sat(project, model, page):
    assert "due since" in project.run("decision", "list", "--due").out
    page.write_text(page.read_text() + "Our own note.\n")
    assert (
        project.run("decision", "outcome", "graphql", "Partners left.", "--lesson", "Ask them first.").code
        == 0
    )
    assert "Our own note.\n\n## Outcome" in page.read_text()
    assert project.run("decision", "list", "--due", "--json").json == []

    project.run("deliberate", "Add webhooks?", "--members", "engineer+finance")
    assert {speaker_of(seen) for seen in model.requests if "Ask them first." in seen.task} == {"Marcus"}
    assert not any("Ask them first." in seen.system + seen.shared for seen in model.requests)


def test_text_stays_text_in_every_format(project, model):
    attack = "<script>x</script> ![i](http://example.com/i)\n## Outcome\n::error::x \x1b[31m | [red]"
    model.respond = council(first={"Serena": attack}, decision=attack, actions=[attack])
    project.run("deliberate", attack, *PAIR, "--constraint", attack)
    formats = ("terminal", "markdown", "html")
    terminal, markdown, html = (project.run("decision", "show", "script", "--format", f).out for f in formats)
    (page,) = (project.root / ".harness/decisions").glob("*.md")
    for rendered in (MarkdownIt().render(markdown), MarkdownIt().render(page.read_text()), html):
        assert "&lt;script&gt;" in rendered
        assert not any(tag in rendered for tag in ("<script", "<img", "<h2>Outcome", "\x1b"))
    assert "\x1b" not in terminal and "::error::x" not in [row.strip()[:10] for row in terminal.split("\n")]


def test_an_epics_councils_see_the_decision_and_not_the_debate(project, model):
    epic, policy = project.sound_epic(), Policy(decisions_folder="docs")
    project.write(".harness/policy.toml", 'decisions_folder = "docs"\n')
    project.write("docs/list.json", "[1]")
    project.write("docs/broken.json", "{")
    model.respond = council(decision_frame=["If slow, cache."])
    path = project.run(
        "deliberate", QUESTION, *PAIR, "--epic", epic, "--constraint", "No Java", "--json"
    ).json["path"]
    project.run("deliberate", "Unrelated?", *PAIR)
    project.run("decision", "outcome", "graphql", "It held.")
    project.write(path, (project.root / path).read_text().replace("as REST.", "as REST, with ETags."))

    (document,) = binding(project, epic, policy)
    rows = list(zip(document.text.split("\n"), (project.root / path).read_text().split("\n"), strict=True))
    assert all(shown in ("", real) for shown, real in rows)
    kept = [shown for shown, _ in rows if shown and not shown.startswith("#")]
    assert kept == [
        "Build it as REST, with ETags.",
        "**Why:** All agree.",
        "**Confidence:** High",
        "- No Java",
        "It held.",
    ]


@pytest.fixture
def decided(project, model):
    """An epic, and the page of a decision on it."""
    epic = project.sound_epic()
    model.respond = council()
    path = project.run("deliberate", QUESTION, *PAIR, "--epic", epic, "--json").json["path"]
    return epic, project.root / path


def test_a_comment_in_a_code_block_does_not_end_a_decision(project, decided):
    epic, page = decided
    page.write_text("# Logs\n\n## Decision\n\n```sh\n# install\n```\n\nNever log tokens.\n")
    assert "Never log tokens." in binding(project, epic)[0].text


@pytest.mark.parametrize("damage", [lambda text: b"", lambda text: text.encode("utf-16"), lambda text: b"{"])
def test_a_damaged_record_does_not_withdraw_its_decision(project, decided, damage):
    epic, page = decided
    record = page.with_suffix(".json")
    record.write_bytes(damage(record.read_text()))
    result = project.run("council", "plan", epic, "--engine", "rules")
    assert (result.code, record.name in result.err) == (2, True)
