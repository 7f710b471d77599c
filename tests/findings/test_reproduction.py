"""Scripts in a whole review, with real bubblewrap and a scripted model."""

import json
import re

import pytest

from tests.support.model_server import EMPTY_REVIEW
from tests.support.proving import RIGHT, SCRIPT, WRONG, needs_bubblewrap, tree_with
from tests.support.reviewing import finding, ruling, script, seat_of

pytestmark = needs_bubblewrap
POLICY = '[proof]\nrun = ["sh", "{script}"]\n'
CLAIM = finding(quote=WRONG.strip(), path="total.sh", title="It subtracts")
# The quoted line stays, and a later one overrides it.
MENDED = WRONG + RIGHT


def stands(text=SCRIPT, **more):
    return ruling("stands", WRONG.strip(), "total.sh") | {"script": text} | more


def review(project, model, *rulings, claims=(CLAIM,), env=None):
    """The examiner gives these rulings in turn. Returns the verdict and the examiner's requests."""
    asked = []

    def respond(seen):
        if seat_of(seen) != "examiner":
            return script(logic_reviewer=list(claims))(seen)
        asked.append(seen.task)
        name = re.search(r"Finding (F-\w{8})", seen.task)[1]
        return EMPTY_REVIEW | {"rulings": [rulings[len(asked) - 1] | {"finding_id": name}]}

    model.respond = respond
    return project.run("review", "--json", env=env).json, asked


def change(project, before=RIGHT, policy=POLICY):
    tree_with(project, {"total.sh": before, ".harness/policy.toml": policy})
    project.git("switch", "--quiet", "--create", "totals")
    tree_with(project, {"total.sh": WRONG})


def test_a_script_holds_a_blocker_until_it_passes(project, model, tmp_path):
    change(project)
    verdict, asked = review(project, model, stands(origin="existing"))
    (blocker,) = verdict["blocking_findings"]
    assert (blocker["proof"]["result"], blocker["proof"]["head"]["output"]) == ("regression", "got 0")
    assert "Saved as: harness_proof.sh" in asked[0]
    assert project.run("reproduce", blocker["id"]).code == 1

    tree_with(project, {"total.sh": "total() { expr $1 - $2; true; }\n"})
    verdict, asked = review(project, model, claims=())
    assert ([each["id"] for each in verdict["blocking_findings"]], asked) == ([blocker["id"]], [])

    tree_with(project, {"total.sh": MENDED})
    verdict, asked = review(project, model, claims=())
    assert (verdict["verdict"], asked) == ("PASS", [])
    assert verdict["fixed_findings"][0]["proof"]["after_fix"]["exit_codes"] == [0, 0, 0, 0]
    again, _ = review(project, model, claims=())
    assert (again["verdict"], again["replayed"]) == ("PASS", True)
    assert project.run("reproduce", blocker["id"].lower()).code == 0

    tree_with(project, {"total.sh": f"{WRONG}# undone\n"})
    assert review(project, model, claims=())[0]["verdict"] == "FAIL"

    saved = tmp_path / "test_total.sh"
    assert [project.run("reproduce", blocker["id"], "--save", saved).code for _ in range(2)] == [0, 2]
    assert saved.read_text() == SCRIPT


@pytest.mark.parametrize(
    ("revision", "claims"),
    [(f"{WRONG}exit 7\n", ()), (MENDED, [CLAIM | {"explanation": "It also overflows."}])],
    ids=["the script breaks", "another claim is made there"],
)
def test_the_examiner_decides_where_the_script_cannot(project, model, revision, claims):
    change(project)
    review(project, model, stands())
    tree_with(project, {"total.sh": revision})

    verdict, asked = review(project, model, stands(""), claims=claims)

    assert (verdict["verdict"], len(asked)) == ("FAIL", 1)


REFUTED = ruling("refuted", WRONG.strip(), "total.sh")


@pytest.mark.parametrize(
    ("rulings", "word", "result"),
    [
        ([stands("echo all well"), REFUTED], "PASS", "not-reproduced"),
        ([stands("echo all well"), stands("true")], "FAIL", "not-reproduced"),
        ([stands("echo all well; exit 1"), stands()], "FAIL", "regression"),
        ([stands("echo all well; exit 1"), REFUTED], "FAIL", "inconclusive"),
        ([stands("echo all well; exit 1"), stands("exit 2"), stands("exit 3")], "FAIL", "inconclusive"),
    ],
)
def test_a_script_that_shows_nothing_goes_back(project, model, rulings, word, result):
    change(project)

    verdict, asked = review(project, model, *rulings)

    (found,) = verdict["blocking_findings"] + verdict["advisory_findings"]
    assert (verdict["verdict"], found["proof"]["result"], len(asked)) == (word, result, len(rulings))
    assert re.search(r'after the change" exit_codes="[\d, ]+">\nall well', asked[1])


@pytest.mark.parametrize(
    ("before", "given", "word", "origin", "result"),
    [
        (f"{WRONG}# old\n", stands(origin="regression"), "PASS", "existing", "existing"),
        ("", stands(origin="new"), "FAIL", "new", "new"),
        (RIGHT, stands(origin="intended"), "PASS", "intended", "regression"),
        (RIGHT, stands("exit 1", likelihood=0.1), "PASS", "new", "inconclusive"),
    ],
)
def test_a_result_and_the_weighing(project, model, before, given, word, origin, result):
    change(project, before)

    verdict, asked = review(project, model, given)

    (found,) = verdict["blocking_findings"] + verdict["advisory_findings"]
    assert (verdict["verdict"], found["weight"]["origin"], found["proof"]["result"]) == (word, origin, result)
    assert len(asked) == 1


def test_when_nothing_can_run_the_finding_is_judged_by_reading(project, model):
    change(project, policy=f'{POLICY}setup = ["false"]\n')

    verdict, asked = review(project, model, stands())

    assert verdict["blocking_findings"][0]["proof"] is None
    assert "harness_proof" not in asked[0]
    assert any("No script was run" in notice for notice in verdict["notices"])


@pytest.mark.parametrize(
    "fork",
    [
        {"JENKINS_URL": "x", "CHANGE_TARGET": "main", "CHANGE_FORK": "someone"},
        {"TF_BUILD": "1", "SYSTEM_PULLREQUEST_TARGETBRANCH": "main", "SYSTEM_PULLREQUEST_ISFORK": "True"},
        {"CIRCLECI": "true", "CIRCLE_PR_REPONAME": "shop"},
    ],
)
def test_nothing_from_a_fork_runs(project, model, fork):
    change(project, policy=f'{POLICY}setup = ["true"]\ntest = ["false"]\n')

    verdict, _ = review(project, model, stands(), env=fork)

    assert [each["proof"] for each in verdict["blocking_findings"]] == [None]
    assert json.dumps(verdict["notices"]).count("fork") == 2
    assert not (project.workspace.state_dir / "setups").exists()
