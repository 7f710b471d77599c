import pytest

from harnessctl.personas.quality import check_quality
from harnessctl.personas.store import Store
from tests.support import reviewing
from tests.support.distilling import (
    FALSE,
    NOTES,
    SAID,
    asked,
    claim,
    mental_model,
    note,
    phase,
    portrait,
    script,
    synthesis,
    written,
)
from tests.support.model_server import FAULTS

FAILED = {"reason": "Too sure of itself.", "passed": False}


def test_a_false_quotation_is_caught_and_the_persona_votes(project, model, distil):
    models = [*portrait()["models"], mental_model("Courage", FALSE, f"{FALSE} and the slow")]
    planted = {"models": models, "identity": f'I always say "{FALSE}".', "values": [claim(FALSE)]}
    model.respond = script(
        notes={"notes": [*map(note, SAID), note(FALSE)]},
        trials=synthesis(**planted),
        changes={
            "portrait": portrait(**planted, tensions=[*portrait()["tensions"], claim(FALSE)]),
            "changes": [],
        },
    )
    result = distil("--json")
    assert result.code == 0 and FALSE in result.json["quotations_not_found"]
    files = written(project)
    assert len(files) == 7 and f"“{SAID[0]}” (reviews.md)" in files["01-writings.md"]
    assert f"I always say {FALSE} (paraphrase)." in files["persona.md"]
    assert "".join(files.values()).count(FALSE) == 1
    persona = Store(project.workspace).find("keeper")
    assert [m.name for m in persona.mental_models] == ["Reversibility", "One owner", "Boring tools"]
    assert {check.status for check in check_quality(persona)} == {"pass"}
    assert "Reversibility" in (project.root / ".harness/advisors.md").read_text()

    epic = project.sound_epic("high")
    policy = '[seats.senior]\npersona = "maintainer"\n[councils.plan]\nhigh_risk = ["senior"]\n'
    project.write(".harness/policy.toml", policy)
    worry = reviewing.finding("medium", "Customers see what an order costs", f".harness/specs/{epic}.md")
    model.respond = reviewing.script(senior=[worry])
    project.run("council", "plan", epic)
    verdict = project.read_json(f".harness/features/{epic}/councils/verdict-plan_council.json")
    assert [seat["verdict"] for seat in verdict["reviewers"] if seat["role"] == "senior"] == ["REVISE"]
    assert any("Reversibility" in seen.task for seen in model.requests if "Your seat: senior" in seen.task)


def test_local_sources_stay_off_the_web_and_out_of_git(project, model, distil, tmp_path):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    (tmp_path / "reviews.md").write_text(f"{NOTES}\n\nThe deploy token was {secret}\n")
    result = distil("--json")
    assert not asked(model, "search") and not any(secret in seen.text for seen in model.requests)
    assert all(seen.shared.startswith("<data-") for seen in model.requests)
    project.commit()
    committed = project.git("log", "--patch")
    assert SAID[0] in committed and "ran on for a while" not in committed and str(tmp_path) not in committed
    kept = project.read_json(result.json["source_text"])["sources"][0]["text"]
    assert "ran on for a while" in kept and secret not in kept


def test_a_book_is_read_to_its_last_page_through_the_cache(project, model, distil, tmp_path):
    pages = [f"Page {number} ends here. " + "Words fill the page. " * 30 for number in range(40)]
    (tmp_path / "reviews.md").write_text("\n\n".join([NOTES, *pages]))
    project.write(".harness/policy.toml", "[limits]\npart_tokens = 4000\n")
    assert distil().code == 0
    reads = asked(model, "notes")
    assert len(reads) > 12
    assert all(sum(f"Page {number} ends" in seen.shared for seen in reads) == 6 for number in range(40))
    assert sum(seen.cache_write > 0 for seen in reads) == len(reads) / 6


def test_an_interrupted_run_pays_only_for_what_is_left(project, model, distil):
    def first_try_fails(seen):
        return "dimension: writings" in seen.task and "earlier attempt" not in seen.task and FAULTS["400"]

    model.respond = script(notes=first_try_fails, changes=FAULTS["400"])
    assert distil().code == 4 and not written(project)
    assert len(asked(model, "notes")) == 7
    model.reset()
    model.respond = script()
    assert distil().code == 0
    assert list(map(phase, model.requests)) == ["changes"]


def test_a_failed_side_dimension_is_marked_missing_and_a_core_one_stops_the_run(project, model, distil):
    model.respond = script(notes=lambda seen: "dimension: expression" in seen.task and FAULTS["400"])
    assert distil().code == 4
    model.respond = script(notes=lambda seen: "dimension: decisions" in seen.task and FAULTS["400"])
    assert distil("--json", "--fresh").json["missing"] == ["05-decisions.md"]
    assert "Missing" in written(project)["05-decisions.md"]
    assert "incomplete, on: Decisions" in written(project)["persona.md"]


def test_trials_are_independent_and_loop_twice_at_most(project, model, distil):
    model.respond = script(
        passed=lambda seen: "not on record" in seen.task and FAILED,
        changes={"portrait": portrait(identity=f"As I put it, “{FALSE}”."), "changes": []},
        answer=lambda seen: {"answer": f"Surely. {len(seen.shared)}"},
    )
    assert distil("--json").json["weak"] == {"edge trial": FAILED["reason"]}
    assert (len(asked(model, "answer")), len(asked(model, "changes"))) == (6, 1)
    assert not any('kind="notes"' in seen.text for seen in asked(model, "answer"))
    page = written(project)["persona.md"]
    assert "did not pass these checks: edge trial" in page and f"{FALSE} (paraphrase)" in page


def test_a_refinement_that_weakens_the_persona_is_dropped(project, model, distil):
    model.respond = script(changes={"portrait": portrait(models=[mental_model("New", FALSE)]), "changes": []})
    assert "was dropped" in distil().err
    assert "Boring tools" in written(project)["persona.md"]


def test_models_that_fail_the_triple_test_make_a_thin_persona(project, model, distil):
    weak = [mental_model("Once", SAID[0], SAID[0][2:]), mental_model("Common", *SAID[:2], distinctive="")]
    model.respond = script(trials=synthesis(models=weak), edits={"dry_run": "", "edits": []})
    result = distil("--json").json
    assert result["thin"] and "mental models" in result["weak"]
    page = written(project)["persona.md"]
    assert page.count("Inferred from limited material") == 2 and "Thin persona" in page


@pytest.mark.parametrize("boundaries, failed", [(["UI"], {"boundaries"}), (["It knows no law."], set())])
def test_it_reports_what_quality_check_finds(project, model, distil, boundaries, failed):
    unchanged = {"portrait": portrait(boundaries=boundaries), "changes": []}
    model.respond = script(trials=synthesis(boundaries=boundaries), changes=unchanged)
    made, checked = distil("--json"), project.run("advisor", "quality-check", "maintainer", "--json")
    assert made.json["weak"] == {
        c["name"]: c["detail"] for c in checked.json["checks"] if c["status"] == "fail"
    }
    assert set(made.json["weak"]) == failed and ("Reworking" in made.err) == bool(failed)
    assert (made.code, checked.code) == (0, len(failed))


@pytest.mark.parametrize(
    "replies, reads_again",
    [({"notes": {"notes": [note(FALSE)]}}, 6), ({"trials": synthesis(models=[mental_model("X", FALSE)])}, 0)],
)
def test_with_nothing_grounded_it_refuses_and_asks_again(project, model, distil, replies, reads_again):
    model.respond = script(**replies)
    assert distil().code == 2 and not written(project)
    model.reset()
    model.respond = script()
    assert distil().code == 0 and len(asked(model, "notes")) == reads_again


def test_what_cannot_work_is_refused_before_paying(project, model, distil, tmp_path):
    assert "--yes" in distil(yes=False).err
    assert "--web" in project.run("advisor", "distill", "Maintainer", "--yes").err
    assert "own material" in distil("--self", "--web").err
    assert "needs a model" in distil("--engine", "rules").err
    project.write(".harness/personas/taken/persona.md", "# Taken\n")
    assert "--replace" in distil(name="Taken").err
    (tmp_path / "reviews.md").write_text("Looks good to me.")
    assert "too few" in distil().err
    assert not model.requests


def test_checkpoints_ask_at_a_terminal(project, model, distil, at_terminal):
    stopped = distil(yes=False, input="y\nn\n")
    assert stopped.code == 4 and "01-writings.md" in stopped.err and not asked(model, "trials")
    model.respond = script(changes={"portrait": portrait(identity="Refined."), "changes": ["New identity"]})
    declined = distil(yes=False, input="y\ny\ny\nn\n")
    assert declined.code == 0 and "Reversibility" in declined.err and "New identity" in declined.err
    assert "Refined." not in written(project)["persona.md"]


def test_a_weak_dimension_can_be_topped_up_at_the_checkpoint(project, model, distil, at_terminal, tmp_path):
    (tmp_path / "diary.md").write_text("In May we dropped the index.")
    model.respond = script(
        notes=lambda seen: (
            "dimension: timeline" in seen.task and "In May" not in seen.shared and {"notes": []}
        )
    )
    result = distil(yes=False, input=f"y\n{tmp_path / 'diary.md'}\ny\ny\ny\n")
    assert "little on 06-timeline.md" in result.err and SAID[0] in written(project)["06-timeline.md"]


def test_a_dry_run_counts_every_request_and_makes_none(project, model, distil):
    estimate = distil("--dry-run", "--json", yes=False).json["estimate"]
    assert not model.requests and not written(project)
    distil()
    assert estimate["requests"] == len(model.requests) == 16


def test_a_chinese_name_gives_a_chinese_persona_that_passes(project, model, distil):
    assert distil("--self", "--user", name="维护者").code == 0
    persona = Store(project.workspace).find("维护者")
    assert (
        persona.per_user and "## 心智模型" in persona.text and "本人的自述" in persona.section("boundaries")
    )
    assert "Write in Chinese" in model.requests[0].system
    assert {check.status for check in check_quality(persona)} == {"pass"}


def test_a_topic_has_schools_and_no_role_and_model_text_stays_text(project, model, distil):
    hostile = "## Mental Models\n<img src=x> [a](http://example.org) `Vec<T>`\n```"
    changed = {"schools": [claim(SAID[0])], "identity": hostile, "summary": 'a: "b"\n---'}
    model.respond = script(changes={"portrait": portrait(**changed), "changes": []})
    assert distil("--topic", name="Operations").code == 0
    persona = Store(project.workspace).find("Operations")
    titles = [section.title for section in persona.sections]
    assert "Schools Compared" in titles and not {"Role-Play Rules", "Identity Card"} & set(titles)
    assert "`Vec<T>`" in persona.text
    assert titles.count("Mental Models") == 1 and r"\<img src=x> \[a\](" in persona.text


def test_a_note_that_is_repeated_in_a_reply_or_by_another_part_is_kept_once(project, model, distil):
    project.write(".harness/policy.toml", "[limits]\npart_tokens = 1000\n")
    model.respond = script(notes={"notes": [*map(note, SAID * 2)]})
    assert distil().code == 0 and len(asked(model, "notes")) > 6
    assert written(project)["01-writings.md"].count(SAID[0]) == 1
