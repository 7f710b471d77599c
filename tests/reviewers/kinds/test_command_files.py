import pytest

from harnessctl.reviewers.command.files import own_paths


@pytest.mark.parametrize(
    ("command", "own"),
    [
        (["timeout", "60s", "tools/lint.sh", "src/shop.py"], ["tools/lint.sh"]),
        (["/usr/bin/env", "RULES=a/b", "./tools/lint.sh"], ["tools/lint.sh"]),
        (
            ["sh", "-c", "tools/lint.sh src/shop.py 2>/dev/null | python3 to/sarif.py"],
            ["to/sarif.py", "tools/lint.sh"],
        ),
        (["timeout", "60", "ruff", "check", "src/shop.py"], []),
        (["python3", "-m", "tools.lint", "src/shop.py"], ["tools/lint.py"]),
        (["python3", "-m", "ruff", "src/shop.py"], []),
        (["bash", "-ec", "ruff check src/shop.py"], []),
    ],
)
def test_a_script_is_the_seats_own_behind_a_wrapper_too(project, command, own):
    project.write("tools/lint.py", "")
    assert own_paths(command, project.workspace) == own
