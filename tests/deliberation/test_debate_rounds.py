import json
import re
import threading

import pytest

from harnessctl import api
from harnessctl.deliberation.anonymity import Anonymiser
from harnessctl.deliberation.dissent import record_dissent
from harnessctl.deliberation.speakers import Roster
from harnessctl.records.decisions import Decision, Participant, Response, Synthesis, View
from tests.support.debating import (
    NAMES,
    QUESTION,
    add_advisors,
    council,
    in_round,
    mark,
    peers_holding,
    speaker_of,
    turns,
)
from tests.support.model_server import FAULTS
from tests.support.schemas import validator

TRIO = ("--members", "architect+engineer+finance")


def test_round_one_is_blind_and_round_two_anonymous_on_one_prefix(project, model):
    model.respond = council(preamble="I am {name}, and {name} says: ")
    result = project.run("deliberate", QUESTION, "--json")

    assert result.code == 0
    validator("decision").validate(project.read_json(result.json["path"].replace(".md", ".json")))
    assert sorted(map(speaker_of, in_round(model, 1))) == sorted(NAMES)
    assert not any("Assessment #" in seen.text for seen in in_round(model, 1))
    orders = set()
    for seen in [*in_round(model, 2), *in_round(model, 3)]:
        assert [name for name in NAMES if name in seen.text] in ([speaker_of(seen)], [])
        assert seen.text.count(speaker_of(seen)) <= 1
        assert all(f"Assessment {mark(name)}" in seen.task for name in NAMES)
        orders.add(tuple(re.findall(r'"view" speaker="(.+?)"', seen.task)[1:]))
    assert len(orders) == 10
    assert not any("Reason #" in seen.text for seen in in_round(model, 2))
    assert len(model.requests) == 20
    assert len({json.dumps([s.system, s.shared, s.body["output_config"]]) for s in turns(model)}) == 1
    assert sum(bool(seen.cache_write) for seen in turns(model)) == 1

    assert project.run("deliberate", QUESTION).code == 0
    assert len(model.requests) == 20


def test_the_speakers_of_a_round_are_all_in_flight_together(project, model):
    together, answer = threading.Barrier(9, timeout=20), council()

    def respond(seen):
        if "Round 2." in seen.task:
            together.wait()
        return answer(seen)

    model.respond = respond
    assert project.run("deliberate", QUESTION).code == 0
    assert model.most_at_once == 9


@pytest.mark.parametrize(
    ("urgency", "replies_heard"), [("high", [0, 0, 0]), ("medium", [0, 0, 0]), ("low", [0, 1, 2])]
)
def test_urgency_sets_the_depth(project, model, urgency, replies_heard):
    model.respond = council(first={"David": "GraphQL"})
    result = project.run("deliberate", QUESTION, *TRIO, "--urgency", urgency, "--json")
    assert [seen.task.count("Reason #") for seen in in_round(model, 2)] == replies_heard
    assert {"Time is short" in seen.task for seen in in_round(model, 2)} == {urgency == "high"}
    assert result.json["dissent"] == ["finance"]


@pytest.mark.parametrize(("wording", "requests"), [("rest.", 4), ("Plain REST", 7)])
def test_haste_does_not_turn_a_wording_into_dissent(project, model, wording, requests):
    def respond(seen):
        reply = council(first={"David": wording})(seen)
        if "response" in reply:
            reply["response"]["same_position_as"] = peers_holding(seen, "REST")
        return reply

    model.respond = respond
    record = project.run("deliberate", QUESTION, *TRIO, "--urgency", "high", "--json").json
    assert (record["dissent"], record["unanimous"], len(turns(model))) == ([], True, requests)


def test_a_synthesis_cannot_hide_dissent_or_a_change_of_mind(project, model):
    model.respond = council(first={"David": "GraphQL", "Marcus": "GraphQL"}, final={"Marcus": "REST"})
    record = project.run("deliberate", QUESTION, *TRIO, "--json").json
    assert (record["dissent"], record["changed"], record["unanimous"]) == (["finance"], ["engineer"], False)
    for page_format in ("terminal", "markdown", "html"):
        page = project.run("decision", "show", "rest", "--format", page_format).out
        dissent = page.partition("Dissenting Views")[2]
        assert "David (Financial Controller): “GraphQL”. Advice" in dissent
        assert "from “GraphQL” to “REST”" in page
        assert "Peer A" not in page
        assert "Unanimous" not in page


def test_unanimity_is_flagged(project, model):
    model.respond = council()
    assert "Unanimous: Everyone agreed" in project.run("deliberate", QUESTION, *TRIO).out


@pytest.mark.parametrize(
    ("backs", "chair", "dissent"),
    [
        (["[peer a]"], {}, []),
        ([], {}, ["b"]),
        (["A"], {"dissenters": ["Peer B"]}, ["b"]),
        (["A"], {"adopts": "nobody"}, ["a", "b"]),
    ],
)
def test_only_a_speaker_can_say_that_it_agrees(backs, chair, dissent):
    def one(key, position, same):
        view = View(position=position, assessment="")
        response = Response(position=position, reason="", same_position_as=same)
        return Participant(
            key=key, name=key, kind="member", peer=f"Peer {key.upper()}", view=view, response=response
        )

    decision = Decision(
        question="?", participants=[one("a", "REST", ["Peer B"]), one("b", "Plain HTTP", backs)]
    )
    decision.synthesis = Synthesis(**{"decision": "REST", "adopts": "Peer A"} | chair)
    record_dissent(decision)
    assert (decision.dissent, decision.unanimous) == (dissent, not dissent)


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        ("As the architect, I want REST.", "I want REST."),
        ("From an architect's perspective, no.", "no."),
        ("Agree it with the architect first.", "Agree it with the architect first."),
        ("Serena here. Marcus is wrong.", "[name] is wrong."),
        ("Signed, Serena (Architect)", "Signed, [name]"),
        ("作为架构师，我同意Marcus的看法", "我同意[name]的看法"),
        (
            "Weigh the architecture. David is right for the job.",
            "Weigh the architecture. David is right for the job.",
        ),
    ],
)
def test_self_references_are_removed(project, said, heard):
    anonymiser = Anonymiser(Roster(project.workspace).nine(), "Should we hire David?")
    assert anonymiser.without_names(said, "architect") == heard


@pytest.mark.parametrize(
    ("who", "number", "fault"),
    [("David", 1, FAULTS["refusal"]), ("Marcus", 2, {"answer": "Wrong part."}), ("Chair", 3, FAULTS["400"])],
)
def test_a_missing_speaker_is_named_and_the_run_resumes_for_free(project, model, who, number, fault):
    model.respond = council(faults={(who, number): fault})
    result = project.run("deliberate", QUESTION, *TRIO)
    assert result.code == 4
    assert re.search(f"Missing: {who}.*in round {number}", result.out)
    assert not (project.root / ".harness").exists()

    model.reset()
    model.respond = council()
    assert project.run("deliberate", QUESTION, *TRIO).code == 0
    assert [speaker_of(seen) for seen in in_round(model, number)] == [who]
    assert len(model.requests) == {1: 5, 2: 2, 3: 1}[number]


@pytest.mark.parametrize(
    ("flags", "remedy"), [((), "Set ANTHROPIC_API_KEY to"), (("--engine", "rules"), "another")]
)
def test_with_no_model_nothing_is_invented(project, flags, remedy):
    result = project.run("deliberate", QUESTION, *flags)
    assert (result.code, result.out) == (4, "")
    assert remedy in result.err
    assert not (project.root / ".harness").exists()


def test_context_is_masked_and_fenced(project, model):
    secret = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ" + "5rS7tU9vW1xY3zA5"
    project.write("notes.md", f"\ufeffPartners poll hourly.\r\ntoken = '{secret}'\r\n")
    model.respond = council()
    flags = ("--context", "notes.md", "--context", "We use Node.js today", "--constraint", f"Keep {secret}")
    record = project.run(
        "deliberate", f"Rotate {secret}?", *TRIO, *flags, "--success", "Few tickets", "--json"
    ).json

    shared = model.requests[0].shared
    assert 'kind="context" path="notes.md">\n1\tPartners poll hourly.\n' in shared
    assert "Node.js" in shared and "Few tickets" in shared
    stored = [str(path) + path.read_text() for path in (project.root / ".harness/decisions").rglob("*.*")]
    assert not any(
        secret[4:].lower() in text.lower() for text in [*stored, *(s.text for s in model.requests)]
    )
    assert record["context_files"] == ["notes.md"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--context", ".env"), "credential file"),
        (("--context", "link.txt"), "credential file"),
        (("--context", "docs/typo.md"), "not a file"),
        (("--context", "文档/设计.md"), "not a file"),
        (("--context", "~no-such-user/docs/"), "not a file"),
        (("--context", "docs/*.md"), "no text file"),
        (("--context", "big.txt:7-9"), "no such lines"),
        (("--context", "typo.rs:7-9"), "not a file"),
        (("--quick", "dinner"), "--members"),
        (("--quick", "评审"), "design-tolerance-review, engineering-change-review"),
        (("--context", "big.txt"), "over the limit"),
        (("--members", "architect+wizard"), "no member 'wizard'"),
        (("--members", "architect+serena"), "has 1"),
        (("--members", "+"), "at least one name"),
        (("--quick", "review"), "design-tolerance-review, engineering-change-review"),
        (("--advisors", "Ada"), "has 1"),
        (("--advisors", "Ada,Nobody"), "advisor distill"),
        (("--advisors", "Ada,Bo,Cy,Di,Ed,Flo"), "at most 5"),
        (("--epic", "sh-9"), "sh-9"),
    ],
)
def test_bad_input_is_refused_before_any_request(project, model, flags, complaint):
    (project.root / "link.txt").symlink_to(project.write(".env", "A=1"))
    project.write("big.txt", "word " * 100_000)
    add_advisors(project, "Ada", "Bo", "Cy", "Di", "Ed", "Flo")
    result = project.run("deliberate", QUESTION, *flags)
    assert (result.code, model.requests) == (2, [])
    assert complaint in result.err


def test_quick_topics_and_team_members(project, model):
    project.write(
        ".harness/members/Legal.md", "\ufeff# Counsel, Legal Lead\r\n\r\nYou read the contracts.\r\n"
    )
    model.respond = council(first={"Priya": "GraphQL"})
    assert "Conflicting" in project.run("deliberate", QUESTION, "--quick", "Make vs buy").out
    assert {speaker_of(seen) for seen in turns(model)} == {"Priya", "David", "Chair"}
    record = project.run("deliberate", QUESTION, "--quick", "A+legal", "--json").json
    assert [one["title"] for one in record["participants"]] == ["Architect", "Legal Lead"]


def test_every_pairing_has_two_members(project):
    from harnessctl.deliberation.speakers import _names

    pairs = [Roster(project.workspace).pairing(topic) for topic in _names()["pairings"]]
    assert [len(set(pair)) for pair in pairs] == [2] * 16
    assert [Roster(project.workspace).pairing(name) for (name,) in _names()["topics"].values()] == pairs


def test_advisors_sit_with_members_without_their_biography(project, model):
    add_advisors(project, "Ada", "Bo")
    dispute = {
        "issue": "Speed",
        "one_side": "[Peer A]",
        "other_side": "[Peer B]",
        "root": "Working backwards",
    }
    model.respond = council(disagreements=[dispute], blind_spots=["No customer sat."])
    project.run("deliberate", QUESTION, "--advisors", "ada,bo", "--members", "finance")
    page = project.run("decision", "show", "graphql").out
    assert sorted(map(speaker_of, in_round(model, 1))) == ["Ada", "Bo", "David"]
    assert not any("Born by the sea" in seen.text for seen in model.requests)
    assert all(text in page for text in ("Root: Working backwards", "No customer sat.", "simulated"))


@pytest.mark.parametrize(
    ("kind", "keys", "names"),
    [("advisor", ["ada", "cy"], ["Ada", "Cy"]), ("member", ["designer", "finance"], ["Aditi", "David"])],
)
def test_speakers_are_chosen_with_reasons(project, model, kind, keys, names):
    add_advisors(project, "Ada", "Bo", "Cy")
    picks = iter([keys[:1] * 2, keys])

    def respond(seen):
        if "catalogue" not in seen.shared:
            return council()(seen)
        return {f"{kind}s": [{kind: key, "reason": f"Knows {key} things."} for key in next(picks)]}

    model.respond = respond
    result = project.run("deliberate", QUESTION, f"--{kind}s", "auto")
    assert f"{names[1]}: Knows {keys[1]} things." in result.out
    assert sorted(map(speaker_of, in_round(model, 1))) == names


def test_a_dry_run_counts_every_request_and_makes_none(project, model):
    model.respond = council()
    estimate = project.run("deliberate", QUESTION, *TRIO, "--no-look-up", "--dry-run", "--json").json[
        "estimate"
    ]
    assert (model.requests, (project.root / ".harness").exists()) == ([], False)
    searching = project.run("deliberate", QUESTION, *TRIO, "--dry-run", "--json").json["estimate"]
    project.run("deliberate", QUESTION, *TRIO, "--no-look-up")
    assert searching["requests"] > estimate["requests"] == len(model.requests) == 7


def test_the_python_api(project, model):
    model.respond = council()
    options = api.Options(directory=project.root)
    decision = api.convene_council(
        "新接口用 REST 吗？", "A public API", ["Ship in May"], "high", options, quick="api"
    )
    assert decision.synthesis.decision == "Build it as REST."
    assert decision.id.endswith("_新接口用-rest-吗")
    assert api.decisions(options) == [decision]
    with pytest.raises(api.HarnessError, match="no urgency"):
        api.convene_council("Now?", urgency="urgent", options=options)
