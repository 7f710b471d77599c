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


def test_chains_of_links_and_imports_are_followed_and_a_bad_one_stops_nothing(project):
    project.write("AGENTS.md", "金额一律用分。\n")
    project.write("CLAUDE.md", "@team/money.md\n")
    project.write("team/money.md", "Use cents.\n".encode("utf-16"))
    project.write("team/style.md", "No floats.\n")
    (project.root / "team/current.md").symlink_to("style.md")
    (project.root / "CONTRIBUTING.md").symlink_to("team/current.md")
    project.write("docs/AGENTS.md", "@AGENTS.md\n")
    project.write("docs/CLAUDE.md", "@../.env\n")
    project.write(".env", "DEBUG = true\n")
    trusted = project.workspace.viewing(Repository(project.root).tree(project.commit()))
    assert rule_documents(trusted) == rule_documents(project.workspace)
    texts = [document.text.strip() for document in rule_documents(trusted)]
    assert texts == ["金额一律用分。", "Use cents.", "No floats.", "@AGENTS.md", "@../.env"]
