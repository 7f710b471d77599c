"""Symbolic links in the standard, and work trees that share a repository."""

import pytest

from tests.support.linked_specs import SPEC_KIT, link
from tests.support.project import Project
from tests.support.reviewing import BUGGY, FIXED, finding, script, start_change


@pytest.mark.parametrize(("name", "target"), [(".harness", "gate"), (".harness/rules", "../gate")])
def test_a_standard_behind_a_link_is_not_passed_over(project, name, target):
    project.write("gate/policy.toml", 'engine = "rules"\n')
    (project.root / name).parent.mkdir(exist_ok=True)
    (project.root / name).symlink_to(target)
    project.commit()
    start_change(project, FIXED)
    result = project.run("review", "--engine", "rules", "--policy-ref", "main")
    assert (result.code, f"{name}: This is a symbolic link" in result.err) == (2, True)


def test_nor_are_rules_in_a_submodule(project):
    (project.root / ".harness/rules").mkdir(parents=True)
    project.git("update-index", "--add", "--cacheinfo", f"160000,{project.commit()},.harness/rules")
    project.commit()
    start_change(project, FIXED)
    result = project.run("review", "--engine", "rules", "--policy-ref", "main", "--head", "HEAD")
    assert (result.code, ".harness/rules: This is a symbolic link or a submodule" in result.err) == (2, True)


@pytest.mark.parametrize("flags", [(), ("--head", "HEAD")])
@pytest.mark.parametrize(("name", "code"), [("contracts", 2), ("design.md", 2), ("logo.png", 0)])
def test_a_part_of_a_spec_cannot_be_a_link(project, flags, name, code):
    epic = link(project, SPEC_KIT)
    project.write("api/openapi.yaml", "title: Search\n")
    (project.root / SPEC_KIT / f"more-{name}").symlink_to("../../api")
    project.commit()
    assert project.run("council", "plan", epic, "--engine", "rules", *flags).code == code


def test_detached_work_trees_keep_their_findings_apart(project, model, tmp_path):
    trees = []
    for name, text in (("shop", BUGGY), ("tax", "RATE = 20\n")):
        project.git("worktree", "add", "--quiet", "--detach", str(tmp_path / name))
        trees.append(Project(tmp_path / name))
        trees[-1].write(f"{name}.py", text)
        trees[-1].commit()
    model.respond = script(logic_reviewer=[finding()])
    assert trees[0].run("review").code == 1
    assert [tree.run("review", "--engine", "rules").code for tree in trees] == [1, 0]


@pytest.mark.parametrize("flags", [(), ("--policy-ref", "main", "--head", "HEAD")])
def test_rules_behind_a_link_reach_the_seats(project, model, flags):
    project.write(".github/instructions.md", "Every amount is in cents.\n")
    (project.root / "AGENTS.md").symlink_to(".github/instructions.md")
    project.commit()
    start_change(project, FIXED)
    assert project.run("review", *flags).code == 0
    assert model.requests[0].text.count("Every amount is in cents.") == 1
