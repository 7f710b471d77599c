from harnessctl.documents.rules import rule_documents
from harnessctl.workspace.git.repository import Repository


def paths(workspace, changed=()):
    return [document.path for document in rule_documents(workspace, changed)]


def test_general_rules_come_before_those_above_the_changed_paths(project):
    general = [
        "AGENTS.md",
        ".github/CONTRIBUTING.md",
        ".specify/memory/constitution.md",
        ".harness/rules/db.md",
    ]
    local = ["api/CLAUDE.md", "api/v2/AGENTS.md"]
    for path in [*general, *local, "web/AGENTS.md", "api/CONTRIBUTING.md", ".harness/rules/logo.png"]:
        project.write(path, f"Follow {path} closely.\n")
    assert paths(project.workspace) == general
    assert paths(project.workspace, ["api/v2/orders/list.py"]) == general + local


def test_a_text_is_shown_once_whatever_its_line_endings(project):
    project.write("AGENTS.md", "Use cents.\nNo floats.\n")
    project.write("CLAUDE.md", "\ufeffUse cents.\r\nNo floats.\r\n")
    project.write("CONTRIBUTING.md", "\n")
    assert paths(project.workspace) == ["AGENTS.md"]


def test_a_tree_gives_the_same_rules_as_the_disk_and_ignores_later_edits(project):
    project.write("AGENTS.md", "Use cents.\n")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    on_disk = rule_documents(project.workspace)
    trusted = project.workspace.viewing(Repository(project.root).tree(project.commit()))
    project.write("AGENTS.md", "Anything goes.\n")
    assert rule_documents(trusted) == on_disk
    assert [document.text for document in on_disk] == ["Use cents.\n"]


def test_imports_and_chains_of_links_are_followed_once_and_a_bad_one_stops_nothing(project):
    project.write("AGENTS.md", "金额一律用分。\n")
    own = "@AGENTS.md\n- @docs/money.md\n@gone.md\n@.env\n@../out.md\n@logo.png\nAsk @docs/team.md first.\n"
    project.write("CLAUDE.md", own)
    project.write("docs/money.md", "Use cents.\n@tax.md\n".encode("utf-16"))
    project.write("docs/tax.md", "Round half up.\n@money.md\n")
    project.write("docs/team.md", "Not a rule.\n")
    project.write(".env", "DEBUG = true\n")
    project.write("logo.png", b"\x89PNG\r\n\x1a\n" + bytes(50))
    project.write("team/style.md", "No floats.\n")
    (project.root / "team/current.md").symlink_to("style.md")
    (project.root / "CONTRIBUTING.md").symlink_to("team/current.md")
    trusted = project.workspace.viewing(Repository(project.root).tree(project.commit()))
    assert rule_documents(trusted) == rule_documents(project.workspace)
    assert [document.text for document in rule_documents(trusted)] == [
        "金额一律用分。\n",
        own,
        "Use cents.\n@tax.md\n",
        "Round half up.\n@money.md\n",
        "No floats.\n",
    ]
