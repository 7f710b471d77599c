import json
import os
import select

import pytest

from harnessctl.engines.conversation import REPEAT_FINDINGS
from tests.support.asking import SHARED, FakeTools, problem_of, request
from tests.support.model_server import EMPTY_REVIEW

REPLY = f"echo '{json.dumps(EMPTY_REVIEW)}'"


def program(script, *arguments, **options):
    words = ("sh", "-c", script, "sh", *map(str, arguments))
    return request(engine="command", engine_command=words, **options)


def looking_up(calls):
    return f"printf %s '{json.dumps({'tool_calls': calls, **EMPTY_REVIEW})}'"


def test_the_prompt_is_self_contained_and_the_reply_replays(session, tmp_path):
    chosen = program(f'cat > "$1"; {REPLY}', tmp_path / "prompt")
    answer = session().ask(chosen)
    prompt = (tmp_path / "prompt").read_text()
    assert all(part in prompt for part in ("You review.", SHARED, "Review it.", '"required": ["summary"'))
    assert (answer.model, answer.usage.cost_usd) == ("sh", None)
    assert session().ask(chosen).replayed


@pytest.mark.parametrize("arguments", [{"path": "a"}, '{"path": "a"}'], ids=["object", "text"])
def test_a_program_looks_things_up_and_is_asked_again(session, tmp_path, arguments):
    asking = looking_up([{"name": "read", "arguments": arguments}])
    script = f'if tee "$1" | grep -c alpha >&2; then {looking_up([])}; else {asking}; fi'

    def ask(text):
        return session().ask(program(script, tmp_path / "prompt", tools=FakeTools(a=text)))

    assert ask("alpha").usage.requests == 2
    assert all(part in (tmp_path / "prompt").read_text() for part in (SHARED, "Reads a file.", "Review it."))
    assert ask("alpha").replayed
    assert not ask("alpha, edited").replayed


@pytest.mark.parametrize(
    ("calls", "kind"), [([{"name": "read"}], "tool-limit"), (["read"], "invalid-reply"), (3, "invalid-reply")]
)
def test_a_reply_that_asks_for_look_ups_is_never_the_answer(session, calls, kind):
    assert problem_of(session(tool_turns=1).ask, program(looking_up(calls), tools=FakeTools())).kind == kind


def test_a_reply_in_one_fence_is_accepted(session):
    assert session().ask(program(f"echo '```json'; {REPLY}; echo '```'")).reply.findings == []


def test_arguments_meet_no_shell(session):
    reply = json.dumps({"summary": "$HOME; `id`", "findings": []})
    assert (
        session().ask(request(engine="command", engine_command=("echo", reply))).reply.summary
        == "$HOME; `id`"
    )


@pytest.mark.parametrize(
    ("script", "kind", "words"),
    [
        (f"{REPLY}; echo 'Not logged in' >&2; exit 3", "command", "code 3: Not logged in"),
        ("true", "invalid-reply", "JSON"),
        ("head -c 5000000 /dev/zero", "invalid-reply", "bytes"),
    ],
)
def test_a_failing_program_is_unanswered(session, script, kind, words):
    problem = problem_of(session().ask, program(script))
    assert problem.kind == kind and words in problem.cause


@pytest.mark.parametrize("command", [(), ("no-such-program-here",)])
def test_a_missing_program_is_a_configuration_problem(session, command):
    problem = problem_of(session().ask, request(engine="command", engine_command=command))
    assert problem.kind == "configuration" and "engine_command" in problem.remedy


def test_it_runs_outside_the_repository_without_forge_tokens(session, tmp_path, monkeypatch):
    for name in (
        "GITHUB_TOKEN",
        "GH_TOKEN",
        "CI_JOB_TOKEN",
        "HARNESS_GITLAB_TOKEN",
        "ACTIONS_RUNTIME_TOKEN",
        "SYSTEM_ACCESSTOKEN",
        "BUILDKITE_AGENT_ACCESS_TOKEN",
    ):
        monkeypatch.setenv(name, "forge-dummy")
    (tmp_path / "agent.sh").write_text(f'{{ env; ls; }} > "$1"; {REPLY}')
    monkeypatch.chdir(tmp_path)
    session().ask(request(engine="command", engine_command=("sh", "agent.sh", str(tmp_path / "seen"))))
    seen = (tmp_path / "seen").read_text()
    assert "forge-dummy" not in seen and "agent.sh" not in seen.splitlines()
    assert "ANTHROPIC_API_KEY=" in seen


def test_the_deadline_kills_the_program_and_its_children(session, tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    chosen = program('exec 3> "$1"; sleep 60 & wait', tmp_path / "held")
    assert problem_of(session(deadline_seconds=0.5).ask, chosen).kind == "deadline"
    # The pipe reaches its end only once every process that held it is gone.
    assert select.select([held], [], [], 20)[0] and os.read(held, 1) == b""
    os.close(held)


def test_a_dry_run_names_the_program_and_no_model(project):
    epic = project.sound_epic()
    project.write(".harness/policy.toml", 'engine = "command"\nengine_command = ["bin/my-agent"]\n')
    seats = project.run("council", "light", epic, "--dry-run", "--json").json["seats"]
    assert {seat["model"] for seat in seats} == {"my-agent"}


def test_the_probe_notices_a_program_that_is_not_given_the_prompt(session):
    answering = (
        """grep -q 'Reply with OK' && echo '{"answer": "OK."}' || echo '{"answer": "There is no input."}'"""
    )
    assert session().probe(program(answering).choice) == "sh"
    assert "stdin" in problem_of(session().probe, program(f"exec </dev/null; {answering}").choice).remedy


def test_a_finding_beside_a_look_up_is_asked_for_again(session, tmp_path):
    early = {
        "tool_calls": [{"name": "read"}],
        "summary": "",
        "findings": [{"severity": "high", "title": "Sum"}],
    }
    script = f"if tee \"$1\" | grep -c 'Result of' >&2; then {REPLY}; else echo '{json.dumps(early)}'; fi"
    session().ask(program(script, tmp_path / "prompt", tools=FakeTools()))
    assert REPEAT_FINDINGS in (tmp_path / "prompt").read_text()
