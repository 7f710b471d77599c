"""The two `.harness/` folders in this repository, each tried on a copy."""

import shutil
from pathlib import Path

from tests.support.project import Project
from tests.support.schemas import assert_valid_files

ROOT = Path(__file__).parents[2]
EARLIER_RUNS = shutil.ignore_patterns("councils")


def test_our_own_plan_is_ready_and_judging_it_leaves_a_clone_clean(project):
    shutil.copytree(ROOT / ".harness", project.root / ".harness", ignore=EARLIER_RUNS)
    shutil.copy(ROOT / ".gitignore", project.root)
    project.commit()

    result = project.run("council", "plan_council", "sh-1")

    assert result.code == 0, result
    assert result.out.startswith("READY: plan_council on sh-1-stage-gate (checks only, no model reviewed)")
    assert project.git("status", "--porcelain") == ""
    assert project.run("validate").code == 0
    assert assert_valid_files(project.root) >= {"policy", "epic", "state", "task", "vote", "verdict"}


def test_the_refunds_plan_is_blocked_until_it_is_mended(tmp_path):
    shop = Project(shutil.copytree(ROOT / "examples/refunds", tmp_path / "refunds", ignore=EARLIER_RUNS))

    flawed = shop.run("council", "plan_council", "sh-1", "--json")
    assert (flawed.code, flawed.json["verdict"]) == (1, "BLOCK")
    checks = {finding["check"] for finding in flawed.json["blocking_findings"]}
    assert checks == {"dependency-cycle"}
    assert [each["check"] for each in flawed.json["advisory_findings"]] == ["uncovered-requirement"]

    shutil.copytree(shop.root / "mended", shop.root / ".harness/tasks", dirs_exist_ok=True)
    criterion = "FR-02: A test sends one request twice and sees one call to the provider."
    shop.run("task", "create", "sh-1", "Make refunds idempotent", "--criterion", criterion)

    mended = shop.run("council", "plan_council", "sh-1")
    assert (mended.code, mended.out.split(":")[0]) == (0, "READY")
    assert "1 fixed, 0 still open, 0 new" in mended.out
    assert shop.run("gate", "plan_council", "sh-1").code == 0
    assert "verdict" in assert_valid_files(shop.root)

    spec = shop.root / ".harness/specs/sh-1-partial-refunds.md"
    spec.write_text(spec.read_text().replace("20.01", "25.00"))
    assert shop.run("gate", "plan_council", "sh-1").code == 4


def test_the_example_is_its_own_project_inside_this_repository(project):
    for folder in (".harness", "examples/refunds"):
        shutil.copytree(ROOT / folder, project.root / folder, ignore=EARLIER_RUNS)
    shutil.copy(ROOT / ".gitignore", project.root)
    project.commit()

    result = project.run("-C", "examples/refunds", "council", "plan_council", "sh-1")

    assert result.code == 1, result
    assert "examples/refunds/.harness/specs/sh-1-partial-refunds.md:10" in result.out
    assert project.git("status", "--porcelain") == ""
