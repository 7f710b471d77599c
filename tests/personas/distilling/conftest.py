import pytest

from tests.support.distilling import NOTES, script


@pytest.fixture(autouse=True)
def own_user_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def at_terminal(monkeypatch):
    """The CLI takes the test's input for a terminal's."""
    monkeypatch.setattr("harnessctl.cli.advisor_distill.is_attended", lambda: True)


@pytest.fixture
def distil(project, model, tmp_path):
    """Runs `advisor distill` on the notes, which lie outside the repository."""
    (tmp_path / "reviews.md").write_text(NOTES)
    model.respond = script()

    def run(*flags, name="Maintainer", yes=True, **options):
        flags += ("--yes",) * yes
        return project.run("advisor", "distill", name, "--source", tmp_path / "reviews.md", *flags, **options)

    return run
