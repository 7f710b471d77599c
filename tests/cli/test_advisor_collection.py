import pytest

from tests.support.advisors import MAINTAINER, keep

KEPT = ".harness/personas/the-maintainer"


@pytest.fixture(autouse=True)
def own_folder(monkeypatch, tmp_path, clean_environment):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def test_a_folder_is_imported_whole_and_found_by_any_name(project):
    project.write("skill/SKILL.md", MAINTAINER)
    project.write("skill/references/research/01-writings.md", "Notes.")
    assert project.run("advisor", "import", "skill").code == 0
    assert (project.root / KEPT / "persona.md").read_text().replace("schema_version: 1\n", "") == MAINTAINER
    assert (project.root / KEPT / "research/01-writings.md").read_text() == "Notes."
    for name in ("the-maintainer", "THE MAINTAINER", "Keeper", "维护者"):
        assert (
            project.run("advisor", "show", name, "--json").json["mental_models"][0]["name"] == "Reversibility"
        )


def test_an_import_overwrites_only_when_told_to(project):
    project.write("one.md", MAINTAINER)
    project.write("two.md", MAINTAINER.replace("Smoked", "Green"))
    assert [project.run("advisor", "import", name).code for name in ("one.md", "one.md", "two.md")] == [
        0,
        0,
        2,
    ]
    assert project.run("advisor", "import", "two.md", "--as", "second").code == 0
    assert "Smoked" in project.run("advisor", "show", "the-maintainer").out
    assert "several advisors" in project.run("advisor", "remove", "keeper").err
    assert project.run("advisor", "import", "two.md", "--replace").code == 0
    assert "Green" in project.run("advisor", "show", "the-maintainer").out


@pytest.mark.parametrize("name", ["..", ".", "", "../personas", "*"])
def test_a_name_cannot_leave_the_folder(project, name):
    keep(project)
    project.write("one.md", MAINTAINER)
    assert project.run("advisor", "remove", name).code == 2
    assert project.run("advisor", "import", "one.md", "--as", name).code == 2
    assert [path.name for path in (project.root / ".harness/personas").iterdir()] == ["the-maintainer"]


def test_a_path_in_the_header_is_only_a_name(project):
    project.write("one.md", MAINTAINER.replace("name: The Maintainer", "name: ../../out"))
    assert (
        project.run("advisor", "import", "one.md", "--json").json["path"]
        == ".harness/personas/out/persona.md"
    )


def test_the_registry_follows_the_files(project):
    registry = project.root / ".harness/advisors.md"
    assert project.run("advisor", "list", "--json").json == []
    assert not registry.parent.exists()
    keep(project)
    keep(project, MAINTAINER.replace("The Maintainer", "A | B"), "other")
    project.run("advisor", "list")
    assert (
        "| # | Advisor | Aliases | Domains | Summary | Mental models | Topics | Updated |"
        in registry.read_text()
    )
    assert "| 1 | **A \\| B** | keeper, 维护者 |" in registry.read_text()
    assert project.run("advisor", "remove", "other").code == 0
    assert "| 1 | **The Maintainer** |" in registry.read_text()
    keep(project, MAINTAINER.replace("Boring", "Dull"))
    project.run("advisor", "list")
    assert "Reversibility; One owner; Dull tools" in registry.read_text()


def test_a_broken_persona_hides_no_other_and_can_be_removed(project):
    keep(project)
    keep(project, "---\nname: [\n---\n", "broken")
    listed = project.run("advisor", "list")
    assert "the-maintainer" in listed.out
    assert "broken/persona.md: The YAML header is not valid" in listed.err
    assert project.run("advisor", "remove", "broken").code == 0


def test_a_users_advisor_works_anywhere_and_stays_out_of_the_project(project, tmp_path):
    project.write("one.md", MAINTAINER)
    assert project.run("advisor", "import", "one.md", "--user").code == 0
    assert project.run("-C", tmp_path, "advisor", "show", "keeper", "--json").json["per_user"]
    assert not (project.root / ".harness").exists()
    assert "Pass --user" in project.run("advisor", "remove", "keeper").err
    keep(project)
    assert not project.run("advisor", "show", "keeper", "--json").json["per_user"]
    assert project.run("advisor", "remove", "keeper", "--user").code == 0
    assert [row["per_user"] for row in project.run("advisor", "list", "--json").json] == [False]


def test_a_word_of_a_name_finds_an_advisor_and_removes_none(project):
    keep(project, "# 发布·经理\n\n## Notes\n\nText.\n", "release")
    assert project.run("advisor", "show", "经理", "--json").json["slug"] == "release"
    assert project.run("advisor", "remove", "经理").code == 2
    keep(project, "# 产品·经理\n\n## Notes\n\nText.\n", "product")
    assert "product, release" in project.run("advisor", "show", "经理").err
