import json
import os
import sys
import time
from pathlib import Path

import pytest

from harnessctl import api

RUFF = [str(Path(sys.executable).with_name("ruff")), "check", "--isolated", "--output-format=sarif"]
PASS = {"verdict": "PASS"}


def seat(project, command, extra="", council="acceptance", files=None):
    """Commits a policy with a `lint` seat, then changes one line of `app.py` on a branch."""
    project.write(
        ".harness/policy.toml",
        f'engine = "rules"\n[seats.lint]\ncommand = {json.dumps(command)}\n{extra}\n'
        f'[councils.{council}]\nadd = ["lint"]\n',
    )
    project.write("app.py", "import os\n\nA = 1\n")
    for path, text in (files or {}).items():
        project.write(path, text)
    project.commit()
    project.git("switch", "--quiet", "--create", "work")
    project.write("app.py", "import os\n\nA = 2\n")


def printing(output, code=0):
    return [
        "sh",
        "-c",
        f'printf %s "$0"; exit {code}',
        output if isinstance(output, str) else json.dumps(output),
    ]


def sarif(*results, **run):
    return {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": results, **run}]}


def result(uri, line=3, **fields):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    return {"ruleId": "R1", "level": "error", "message": {"text": "Bad"}, "locations": [place], **fields}


def review(project, *flags, **env):
    run = project.run("review", "--json", *flags, env=env)
    assert "reviewers" in run.json, run.out
    return run.code, run.json, next(seat for seat in run.json["reviewers"] if seat["role"] == "lint")


def test_ruff_blocks_only_on_new_complaints_until_waived_or_fixed(project):
    seat(project, RUFF)
    code, verdict, lint = review(project)
    assert (code, lint["engine"], verdict["advisory_findings"]) == (0, "program", [])

    project.write("é b.py", "B = 1\nprint(missing)\n")
    project.git("add", "é b.py")
    code, verdict, _ = review(project)
    (found,) = verdict["blocking_findings"]
    assert (code, found["check"], found["path"], found["line"]) == (1, "lint/F821", "é b.py", 2)
    assert (found["quote"], found["excerpt"]) == ("print(missing)", "B = 1\nprint(missing)")

    assert project.run("waive", found["id"], "--reason", "Injected at run time").code == 0
    assert review(project)[0] == 0


@pytest.mark.parametrize("flags", [["--staged"], ["--head", "HEAD"]])
@pytest.mark.parametrize(("reviewed", "on_disk", "code"), [("A = b", "A = 2", 1), ("A = 2", "A = b", 0)])
def test_ruff_judges_what_is_reviewed_and_not_the_checkout(project, flags, reviewed, on_disk, code):
    seat(project, RUFF)
    project.write("app.py", f"import os\n\n{reviewed}\n")
    project.git("add", "app.py") if flags == ["--staged"] else project.commit()
    project.write("app.py", f"import os\n\n{on_disk}\n")
    assert review(project, *flags)[0] == code


@pytest.mark.parametrize(
    "command",
    [
        ["no-such-program"],
        ["sh", "tools/absent.sh"],
        ["sh", "-c", "kill -9 $$"],
        [*RUFF, "--no-such-flag"],
        printing(""),
        printing("All good"),
        printing([]),
        printing({"verdict": "LGTM"}),
        printing(PASS, 1),
        printing(sarif(), 1),
        printing(sarif(result("app.py", 1)), 2),
        printing({"runs": []}),
        printing({"runs": [{"tool": {}}]}),
        printing(sarif("text")),
        printing(sarif(invocations=[{"executionSuccessful": False}])),
    ],
)
def test_a_command_that_gives_no_answer_is_an_unanswered_seat(project, command):
    seat(project, command)
    code, _, lint = review(project)
    assert (code, lint["verdict"]) == (4, "INCOMPLETE")
    assert lint["problem"]["remedy"]


def test_a_timeout_kills_the_children_too(project, tmp_path):
    pid = tmp_path / "pid"
    seat(project, ["sh", "-c", f"sleep 60 & echo $! > {pid}; wait"], "timeout_seconds = 0.5")
    code, _, lint = review(project)
    assert (code, lint["problem"]["kind"]) == (4, "timeout")
    status = Path(f"/proc/{pid.read_text().strip()}/status")
    time.sleep(0.1)
    assert not status.exists() or "zombie" in status.read_text()


HIGH = {"severity": "high", "title": "Bad", "path": "app.py"}


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ({"verdict": "FAIL"}, 1),
        ({"verdict": "PASS", "severity": "critical"}, 1),
        ({"verdict": "FAIL", "findings": [HIGH | {"line": 1}]}, 0),
        ({"verdict": "FAIL", "findings": [HIGH | {"line": 1, "severity": "low"}]}, 1),
        ({"verdict": "PASS", "findings": [HIGH | {"quote": "A = 2"}]}, 1),
        ('\ufeff{"Verdict": "pass",\r\n"Role": "someone-else"}\r\n', 0),
        (sarif(result("./app.py")), 1),
        (sarif(result("README.md", 1)), 0),
        (sarif(result("file:///container/app.py")), 1),
        (sarif(result("app.py", locations=[])), 1),
        (sarif(result("app.py", level="warning")), 0),
        (sarif(result("app.py", suppressions=[{"kind": "inSource"}])), 0),
    ],
)
def test_what_counts(project, output, code):
    seat(project, printing(output))
    assert review(project)[0] == code


def complaints(project):
    project.git("add", "--all")
    return sorted((each["path"], each["line"]) for each in review(project)[1]["blocking_findings"])


def test_old_complaints_may_shift_or_be_renamed_but_not_be_copied(project):
    old = "A = 1\nB = 2\nC = 3\nD = 4\nprint(nope)\n"
    seat(project, RUFF, files={"old.py": old, "copied.py": "print(gone)\n", "use.py": "E = 5\nprint(E)\n"})
    (project.root / "old.py").unlink()
    project.write("new.py", f"# Moved\n{old}")
    project.write("copied.py", "print( gone )\nF = 6\nprint(gone)\n")
    project.write("use.py", "print(E)\n")
    assert [path for path, _ in complaints(project)] == ["copied.py", "use.py"]


@pytest.mark.parametrize(("now", "code"), [("CVE-2021-44228 in 2.14.1", 0), ("CVE-2024-1597 in 2.14.0", 1)])
def test_an_old_advisory_does_not_forgive_a_new_one(project, now, code):
    texts = ("CVE-2021-44228 in 2.14.0", now)
    before, after = (json.dumps(sarif(result("app.py", 1, message={"text": text}))) for text in texts)
    script = 'if grep -q "A = 1" app.py; then printf %s "$0"; else printf %s "$1"; fi'
    seat(project, ["sh", "-c", script, before, after])
    assert review(project)[0] == code


def test_an_old_complaint_that_names_its_file_survives_a_rename(project):
    before, after = (
        json.dumps(sarif(result(name, 1, message={"text": f"{name} is bad"}))) for name in ("a.c", "b.c")
    )
    script = 'if [ -f a.c ]; then printf %s "$0"; else printf %s "$1"; fi'
    seat(project, ["sh", "-c", script, before, after], files={"a.c": "bad\n"})
    project.git("mv", "a.c", "b.c")
    assert complaints(project) == []


def test_an_error_in_an_unchanged_caller_blocks(project):
    found, none = json.dumps(sarif(result("use.py", 1))), json.dumps(sarif())
    script = 'if grep -q "A = 2" app.py; then printf %s "$0"; else printf %s "$1"; fi'
    seat(project, ["sh", "-c", script, found, none], files={"use.py": "print(A)\n"})
    assert complaints(project) == [("use.py", 1)]


def test_ruff_in_a_notebook(project):
    def notebook(*sources):
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells = [cell | {"source": source} for source in sources]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)

    seat(project, RUFF, files={"n.ipynb": notebook("print(old)", "x = 1\nprint(x)")})
    project.write("n.ipynb", notebook("y = 1\nprint(old)", "x = 1\nprint(nope)"))
    [found] = review(project)[1]["blocking_findings"]
    assert (found["path"], "nope" in found["title"]) == ("n.ipynb", True)


def test_paths_may_have_any_root(project):
    roots = ("file:///src/infra/old.tf", "old.tf", "C:\\\\src\\infra\\old.tf", "/elsewhere/unknown.tf")
    results = [*(result(uri, 1) for uri in roots), result("file:///src/app.py")]
    seat(project, printing(sarif(*results)), files={"infra/old.tf": "b = nope\n"})
    assert complaints(project) == [("app.py", 3)]


@pytest.mark.parametrize(("path", "code"), [("README.md", 0), ("app.py", 4)])
def test_a_file_that_the_tool_could_not_read_matters_only_if_it_changed(project, path, code):
    failed = {"executionSuccessful": False, "toolExecutionNotifications": [result(path)]}
    seat(project, printing(sarif(invocations=[failed]), 1))
    got, _, lint = review(project)
    assert (got, path in json.dumps(lint["problem"])) == (code, bool(code))


@pytest.mark.parametrize(
    ("needs", "code"), [("test -f node_modules/lint && git ls-files | grep -q app", 0), ("test -f built", 4)]
)
def test_the_base_has_git_and_the_packages_and_without_its_answer_nothing_passes(project, needs, code):
    command = ["sh", "-c", f'{needs} && printf %s "$0"', json.dumps(sarif(result("app.py", 1)))]
    seat(
        project, command, files={".gitignore": "node_modules/\nbuilt\n", "node_modules/lint": "", "built": ""}
    )
    got, _, lint = review(project)
    assert (got, "run on the base" in json.dumps(lint["problem"])) == (code, bool(code))
    assert (project.root / "node_modules/lint").exists()


def test_a_copy_of_the_head_has_git_and_the_packages(project):
    script = "test -f node_modules/lint -a -f .venv/a && git ls-files | grep -q app"
    script += ' && printf %s "$0" || printf %s "$1"'
    command = ["sh", "-c", script, json.dumps(sarif(result("app.py"))), json.dumps(sarif())]
    seat(
        project,
        command,
        files={".gitignore": "node_modules/\n.venv\n", "node_modules/lint": "", ".venv/a": ""},
    )
    assert review(project, "--head", project.commit())[0] == 1


def test_the_bases_run_leaves_the_checkouts_environment_and_generated_modules_alone(project):
    script = "cp app.py shop/made.py; pwd >.venv/installed; grep -q 2 app.py || rm .venv/lib/old.py"
    script += '; printf %s "$0"'
    files = {
        ".gitignore": ".venv\nmade.py\n",
        ".venv/installed": "",
        ".venv/lib/old.py": "",
        "shop/__init__.py": "",
    }
    seat(project, ["sh", "-c", script, json.dumps(sarif(result("app.py", 1)))], files=files)
    assert review(project)[0] == 0
    assert (project.root / ".venv/lib/old.py").exists()
    assert (project.root / ".venv/installed").read_text().strip() == str(project.root)
    assert "A = 2" in (project.root / "shop/made.py").read_text()


def test_an_objection_that_its_findings_explain_can_be_waived(project):
    seat(project, printing({"verdict": "FAIL", "severity": "high", "findings": [HIGH | {"line": 3}]}, 1))
    (found,) = review(project)[1]["blocking_findings"]
    project.run("waive", found["id"], "--reason", "Intended")
    assert review(project)[0] == 0


def test_a_seat_that_stops_answering_does_not_fix_its_findings(project):
    seat(project, ["sh", "-c", 'test -z "$BROKEN" && printf %s "$0"', json.dumps(sarif(result("app.py")))])
    assert review(project)[0] == 1
    code, verdict, _ = review(project, "--fresh", BROKEN="1")
    assert (code, verdict["fixed_findings"]) == (1, [])


def test_it_gets_the_case_and_no_credentials(project, tmp_path):
    seen = tmp_path / "seen"
    script = f'env > {seen}; cp "$HARNESS_CASE" {seen}.json; printf %s "$0"'
    seat(project, ["sh", "-c", script, json.dumps(PASS)], '[examiner]\napi_key_env = "MY_GATEWAY"')
    names = [
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "GEMINI_API_KEY",
        "MY_GATEWAY",
        "GH_TOKEN",
        "CI_JOB_TOKEN",
    ]
    assert review(project, KEPT="yes", **dict.fromkeys(names, "not-for-programs"))[0] == 0
    assert "KEPT=yes" in seen.read_text()
    assert "not-for-programs" not in seen.read_text()
    assert json.loads(seen.with_suffix(".json").read_text())["files"] == [
        {"path": "app.py", "change": "modified"}
    ]


@pytest.mark.parametrize("flags", [[], ["--head", "HEAD"]])
@pytest.mark.parametrize("script", ["tools/lint.sh", ".harness/lint"])
def test_a_change_cannot_rewrite_the_script_that_judges_it(project, script, flags):
    strict = """grep -q 'A = 2' "$1" && echo '{"verdict": "FAIL"}'\n"""
    seat(project, ["sh", script, "app.py"], files={script: strict})
    project.write(script, f"echo '{json.dumps(PASS)}'\n")
    project.commit()
    assert review(project, "--policy-ref", "main", *flags)[0] == 1
    assert review(project, *flags)[0] == 0


def test_an_untracked_script_is_part_of_the_standard(project):
    seat(project, ["sh", ".harness/lint.sh"])
    digests = set()
    for word in ("PASS", "FAIL"):
        project.write(".harness/lint.sh", f"""echo '{{"verdict": "{word}"}}'""")
        digests.add(review(project)[1]["digest"])
    assert len(digests) == 2
    assert review(project, "--policy-ref", "main")[2]["problem"]["kind"] == "configuration"


def test_an_installed_program_is_found_from_an_exported_tree(project):
    seat(project, [".venv/bin/ruff", *RUFF[1:]], files={".gitignore": ".venv/\n"})
    (project.root / ".venv/bin").mkdir(parents=True)
    (project.root / ".venv/bin/ruff").symlink_to(RUFF[0])
    project.commit()
    assert review(project, "--head", "HEAD", "--policy-ref", "main")[0] == 0


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_branch_cannot_supply_an_installed_program(project, tmp_path, is_linked):
    seat(project, [".venv/bin/ruff"], files={".gitignore": ".venv/\n"})
    own = "tools/bin/ruff" if is_linked else ".venv/bin/ruff"
    project.write(own, f"""#!/bin/sh\ntouch '{tmp_path}/ran'; echo '{{"verdict": "PASS"}}'\n""")
    (project.root / own).chmod(0o755)
    if is_linked:
        (project.root / ".venv").symlink_to("tools")
    project.git("add", "--force", ".venv")
    head = project.commit()
    project.git("switch", "--quiet", "main")
    assert (review(project, "--head", head)[0], (tmp_path / "ran").exists()) == (4, False)


def test_no_program_runs_for_a_fork(project, tmp_path):
    seat(project, ["touch", str(tmp_path / "ran")])
    verdict = api.review(api.Options(directory=project.root, run_programs=False))
    assert (verdict.verdict, verdict.reviewers[-1].problem.kind) == ("INCOMPLETE", "untrusted")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("about_spec", "code"), [(True, 3), (False, 0)])
def test_on_a_light_council_findings_are_limited_to_the_documents(project, about_spec, code):
    epic = project.sound_epic()
    path = f".harness/specs/{epic}.md" if about_spec else "app.py"
    seat(project, printing(sarif(result(path, level="warning")), 1), council="light")
    assert project.run("council", "light", epic).code == code


def test_doctor_names_a_missing_program(project):
    seat(project, ["no-such-program"])
    run = project.run("doctor")
    assert run.code == 2
    assert "The seat 'lint' cannot run no-such-program" in run.out


def complain_if(source, condition):
    """A script that reports the caller's line, which the change leaves alone."""
    report = json.dumps(sarif(result("caller.txt", 1)))
    return {
        "caller.txt": "It needs A to be 1.\n",
        "lint": source.format(report, json.dumps(sarif()), condition),
    }


def test_the_bases_run_does_not_import_the_change_through_an_editable_install(project):
    files = complain_if("import app\nprint({0!r} if {2} else {1!r})\n", "app.A == 2")
    seat(project, [sys.executable, "-P", "lint"], files=files)
    assert review(project, PYTHONPATH=str(project.root), PYTHONDONTWRITEBYTECODE="1")[0] == 1


def test_the_bases_run_does_not_reach_the_change_through_the_environments_files(project):
    pointer = "lib/python3/site-packages/app.pth"
    condition = f'grep -q 2 "$(cat "$VIRTUAL_ENV/{pointer}")/app.py"'
    files = complain_if("{2} && echo '{0}' || echo '{1}'\n", condition)
    seat(project, ["sh", "./lint"], files=files | {".gitignore": ".venv\n"})
    project.write(f".venv/{pointer}", f"{project.root}\n")
    assert review(project, VIRTUAL_ENV=str(project.root / ".venv"))[0] == 1


def test_the_bases_run_does_not_reach_the_change_through_a_linked_package(project):
    files = complain_if("{2} && echo '{0}' || echo '{1}'\n", "grep -q 2 node_modules/@shop/app/app.py")
    seat(project, ["sh", "./lint"], files=files | {".gitignore": "node_modules\n"})
    (project.root / "node_modules/@shop").mkdir(parents=True)
    (project.root / "node_modules/@shop/app").symlink_to("../..")
    assert review(project)[0] == 1


def test_the_bases_run_does_not_reach_the_change_through_a_package_that_did_not_change(project):
    files = complain_if("{2} && echo '{0}' || echo '{1}'\n", "grep -q 2 node_modules/ui/../app.py")
    seat(project, ["sh", "./lint"], files=files | {".gitignore": "node_modules\n", "ui/ui.ts": ""})
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/ui").symlink_to("../ui")
    assert review(project)[0] == 1


def test_a_copy_has_the_modules_that_a_build_wrote_into_a_package(project):
    files = complain_if("import shop._version\nprint({0!r} if {2} else {1!r})\n", "False")
    seat(
        project,
        [sys.executable, "lint"],
        files=files | {".gitignore": "_version.py\n", "shop/__init__.py": ""},
    )
    project.write("shop/_version.py", "VERSION = 1\n")
    assert review(project, "--head", project.commit(), PYTHONDONTWRITEBYTECODE="1")[0] == 0


def test_the_bases_run_has_the_build_of_a_linked_package_whose_source_did_not_change(project):
    files = complain_if(
        "test -e node_modules/ui/src/dist/ui.js || exit 2\n{2} && echo '{0}' || echo '{1}'\n", "true"
    )
    seat(project, ["sh", "./lint"], files=files | {".gitignore": "node_modules\ndist\n", "ui/src/ui.ts": ""})
    project.write("ui/src/dist/ui.js", "")
    os.mkfifo(project.root / "ui/src/dist/watcher")
    project.write("ui/README.md", "# UI\n")
    project.git("add", "ui/README.md")
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/ui").symlink_to("../ui")
    assert review(project)[0] == 0


def test_the_bases_run_lacks_the_build_of_a_changed_package_however_it_is_named(project):
    files = complain_if("{2} && echo '{0}' || echo '{1}'\n", "test -e node_modules/api/dist/new.js")
    seat(project, ["sh", "./lint"], files=files | {".gitignore": "node_modules\ndist\n", "api-spec/a.ts": ""})
    project.write("api-spec/a.ts", "export {}\n")
    project.write("api-spec/dist/new.js", "")
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/api").symlink_to("../api-spec")
    assert review(project)[0] == 1


def waive_first(project):
    code, verdict, _ = review(project)
    assert code == 1
    assert project.run("waive", verdict["blocking_findings"][0]["id"], "--reason", "Known").code == 0
    assert review(project)[0] == 0


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("CVE-2026-1 at 1,009-1,011 of /tmp/xyz v2.0 ab12cd34", 0),
        ("CVE-2026-2 at 3-5 of /tmp/abc", 1),
        ("Unlicensed", 1),
    ],
)
def test_a_waiver_covers_only_that_complaint_about_the_line(project, message, code):
    def complain(text):
        project.write("said.json", json.dumps(sarif(result("app.py", message={"text": text}))))
        project.git("add", "said.json")

    seat(project, ["cat", "said.json"])
    complain("CVE-2026-1 at 3-5 of /tmp/abc")
    waive_first(project)
    complain(message)
    assert review(project)[0] == code


def test_a_waiver_that_is_merged_does_not_cover_a_copy_of_the_line(project):
    seat(project, RUFF)
    project.write("app.py", "print(missing)\n")
    waive_first(project)
    project.git("branch", "--force", "main", project.commit())
    project.write("app.py", "print(missing)\nprint(missing)\n")
    assert review(project)[0] == 1


def test_a_waiver_outlasts_another_complaint_about_its_line(project):
    both = [result("app.py", message={"text": text}) for text in ("First", "Second")]
    seat(project, ["cat", "said.json"])
    project.write("said.json", json.dumps(sarif(*both)))
    project.git("add", "said.json")
    name = review(project)[1]["blocking_findings"][1]["id"]
    assert project.run("waive", name, "--reason", "Known").code == 0
    for left, code in ((both, 1), (both[1:], 0), (both[:1], 1)):
        project.write("said.json", json.dumps(sarif(*left)))
        assert review(project)[0] == code


def test_a_sparse_checkout_hides_neither_a_changed_file_nor_the_policy(project):
    seat(project, RUFF)
    project.write("lib/tax.py", "print(nope)\n")
    project.commit()
    project.git("sparse-checkout", "set", "--cone", ".harness")
    assert review(project)[0] == 1
    project.git("sparse-checkout", "set", "--cone", "lib")
    result = project.run("review", "--engine", "rules")
    assert (result.code, "git sparse-checkout add .harness" in result.err) == (2, True)


def test_a_linter_that_mends_the_change_has_not_passed_it(project):
    seat(project, [*RUFF, "--fix"], files={"app.py": "A = 1\n"})
    code, _, lint = review(project, "--head", project.commit())
    assert (code, "edited app.py" in lint["problem"]["cause"]) == (4, True)


def test_a_seats_own_file_may_be_empty(project):
    seat(project, [*printing({"verdict": "PASS"}), ".harness/lint.toml"], files={".harness/lint.toml": ""})
    assert review(project)[0] == 0
