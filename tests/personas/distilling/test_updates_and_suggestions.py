import shutil

import pytest

from harnessctl.personas.store import PersonaFolder, Store
from tests.support.distilling import FALSE, NOTES, SAID, asked, claim, mental_model, note, script, written
from tests.support.model_server import FAULTS

NEWER = ["We shipped the key rotation with no way back", "Delete a flag on the day that it reaches everyone"]
REVISION = {
    "summary": "Rotation | flags",
    "bearings": [
        claim(NEWER[0], "Security can outrank it.") | {"model": "reversibility", "effect": "contradicts"},
        claim(NEWER[1]) | {"model": "One owner", "effect": "reinforces"},
        claim(FALSE) | {"model": "Boring tools", "effect": "reinforces"},
    ],
    "new_models": [mental_model("Tidy up", *NEWER)],
    "latest": [claim(NEWER[0], "Rotated the keys.")],
}
NOTHING_REAL = {"bearings": [], "new_models": [], "latest": [claim(FALSE)]}


@pytest.fixture
def update(project, model, distil, tmp_path):
    assert distil().code == 0
    model.reset()
    model.respond = script(notes={"notes": [*map(note, NEWER), note(FALSE)]}, latest=REVISION)
    (tmp_path / "reviews.md").write_text("\n\n".join([NOTES, *NEWER]))
    flags = ("--source", tmp_path / "reviews.md", "--yes", "--json")
    return lambda name="keeper": project.run("advisor", "update", name, *flags)


def test_an_update_adds_and_keeps_every_edited_line(project, model, update):
    edited = written(project)["persona.md"].replace("throwaway prototypes", "spikes") + "\n## Ours\n\nAsk.\n"
    project.write(".harness/personas/maintainer/persona.md", edited)
    assert update().json["version"] == "1.1"
    assert len(asked(model, "notes")) == 3 and SAID[0] not in asked(model, "notes")[0].shared
    files = written(project)
    lines = iter(files["persona.md"].split("\n"))
    assert all(line in lines for line in edited.split("\n") if not line.startswith(("models_c", "source_t")))
    assert FALSE not in "".join(files.values())
    assert SAID[0] in files["05-decisions.md"] and NEWER[0] in files["05-decisions.md"]
    persona = Store(project.workspace).find("keeper")
    first, second, _, fourth = persona.mental_models
    assert (
        "Security can outrank it" in first.limits and NEWER[1] in second.evidence and fourth.name == "Tidy up"
    )
    assert persona.section("changelog").endswith("| Rotation / flags |")
    assert "Rotated the keys" in persona.section("timeline")
    model.reset()
    assert update().json["version"] is None and not model.requests


def test_a_false_quotation_that_was_typed_in_is_marked(project, update):
    page = written(project)["persona.md"]
    project.write(
        ".harness/personas/maintainer/persona.md", f'{page}\nSays "ship it and pray" at "stand-up".\n'
    )
    assert update().json["rechecked"]
    assert 'Says ship it and pray (paraphrase) at "stand-up".' in written(project)["persona.md"]


def test_without_the_kept_text_old_quotations_are_left_alone(project, update, tmp_path):
    shutil.rmtree(project.workspace.state_dir)
    (tmp_path / "reviews.md").write_text("\n\n".join(NEWER))
    result = update().json
    assert not result["rechecked"] and result["quotations_not_found"] == [FALSE]
    assert "paraphrase" not in written(project)["persona.md"]


@pytest.mark.parametrize(
    "invented", [{"notes": {"notes": [note(FALSE)]}}, {"latest": REVISION | NOTHING_REAL}]
)
def test_an_update_that_quoted_nothing_real_asks_again(model, update, invented):
    sound = model.respond
    model.respond = script(**{"notes": {"notes": [*map(note, NEWER)]}} | invented)
    assert update().json["version"] is None
    model.respond = sound
    assert update().json["version"] == "1.1"


def test_a_failed_reading_changes_nothing(project, model, update):
    before = written(project)
    model.respond = script(notes=lambda seen: "dimension: timeline" in seen.task and FAULTS["400"])
    assert update().code == 4 and written(project) == before


def test_a_failed_search_is_not_reported_as_nothing_new(project, model, distil):
    distil()
    model.respond = script(
        search=lambda seen: FAULTS["400"] if "dimension: timeline" in seen.task else "None."
    )
    assert project.run("advisor", "update", "maintainer", "--web", "--yes").code == 4


def test_a_fence_inside_a_longer_one_hides_no_section(project, update):
    code = "````md\n```\n````"
    page = f"# Other\n\n{code}\n\n## Mental Models\n\n### Reversibility\n\nUndo first.\n"
    path = project.write(".harness/personas/other/persona.md", page)
    assert update("other").code == 0
    assert path.read_text().lower().count("## mental models") == 1


@pytest.mark.parametrize("title", ["### Reversibility", "**Reversibility**"])
def test_a_hand_written_persona_keeps_its_form_and_gains_what_it_lacks(project, update, title):
    page = f"# Other\n\n## Mental Models\n\n{title}\n\nUndo first.\n\n---\n\n## Notes\n\nMine.\n"
    project.write(".harness/personas/other/persona.md", page)
    assert update("other").json["version"] == "1.1"
    persona = Store(project.workspace).find("other")
    assert [model.name for model in persona.mental_models] == ["Reversibility", "Tidy up"]
    assert "Security" in persona.mental_models[0].limits and "| 1.1 |" in persona.section("changelog")


def candidates(*names, question=""):
    described = {"kind": "person", "lens": "Undoing.", "fit": "Outages.", "limits": "Slow."}
    return {"question": question, "candidates": [{"name": name, **described} for name in names]}


def test_suggest_offers_three_and_knows_which_are_ready(project, model, distil):
    distil()
    model.respond = script(candidates=candidates("keeper", "A; b", "C", "D"))
    offered = project.run("advisor", "suggest", "fewer outages", "--json").json["candidates"]
    assert [one["advisor"] for one in offered] == ["maintainer", None, None]
    assert offered[1]["command"] == "harnessctl advisor distill 'A; b' --web"
    assert "Reversibility" in model.requests[-1].shared


def test_suggest_asks_twice_at_most_and_starts_the_choice(project, model, at_terminal):
    model.respond = script(candidates=candidates("Someone", question="In what?"))
    result = project.run("advisor", "suggest", "be better", input="design\nschemas\n1\nn\n")
    assert len(model.requests) == 3 and "schemas" in model.requests[-1].task
    assert "Limits: Slow." in result.out and "Someone (person)" in result.err and result.code == 4


def test_removing_an_advisor_deletes_every_version_of_its_source_text(project, model, distil, update):
    assert update().json["version"] == "1.1"
    model.respond = script()
    assert distil(name="Other").code == 0
    kept = PersonaFolder(project.workspace).kept_text
    assert len(list(kept.rglob("*.json"))) == 3
    assert project.run("advisor", "remove", "maintainer").code == 0
    assert [path.parent.name for path in kept.rglob("*.json")] == ["other"]
    (project.root / ".harness/personas/other").rename(project.root / ".harness/personas/renamed")
    assert project.run("advisor", "remove", "renamed").code == 0
    assert not list(kept.rglob("*.json"))


def test_merge_research_counts_local_sources(project, distil):
    distil()
    assert project.run("advisor", "merge-research", "keeper", "--json").json["sources"] == 1


def test_a_name_needs_a_letter(distil):
    assert "'???' cannot name an advisor" in distil(name="???").err
