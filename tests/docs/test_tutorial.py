"""Runs the tutorial's `console` blocks as they are written, with a loopback model and forge."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.support.project import Project
from tests.support.proving import needs_bubblewrap
from tests.support.reviewing import finding, ruling, script

ROOT = Path(__file__).parents[2]
FAULT = "    standard = 0 if order_cents > FREE_FROM_CENTS else FEE_CENTS"
CLAIM = finding(quote=FAULT, path="shipping.py", title="An order of 50.00 no longer ships free") | {
    "explanation": "fee(5000) was 0 and is now 490.",
    "recommendation": "Compare with >=.",
}
PROOF = {"script": "from shipping import fee\nraise SystemExit(42 if fee(5000) else 0)\n"}


def steps(text):
    """Each command, with the output that the page shows for it."""
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL):
        yield from re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def assert_shown(shown, printed):
    """`...` stands for any lines, and more may follow."""
    assert re.match(".*".join(map(re.escape, shown.split("...\n"))), printed, re.DOTALL), printed


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        self.printed = {}

    def follow(self, text):
        """Returns the exit codes of harnessctl. Any other command must succeed."""
        codes = []
        for line, shown in steps(text):
            program, *arguments = shlex.split(line)
            if program == "cd":
                self.folder = self.folder / arguments[0]
            elif program == "harnessctl":
                result = Project(self.folder).run(*arguments)
                assert_shown(shown, result.out)
                self.printed[line] = result.out
                codes.append(result.code)
            else:
                subprocess.run(line, shell=True, cwd=self.folder, check=True)
        return codes


@needs_bubblewrap
def test_from_install_to_a_blocked_and_then_green_pull_request(pipeline, model, tmp_path, monkeypatch):
    hosted = pipeline.project = Project(tmp_path / "shop.git")
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", hosted.root], check=True)
    monkeypatch.setenv("SHOP_URL", str(hosted.root))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "reader")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "reader@example.com")
    # The forge's one pull request is for `totals`.
    hosted.git("symbolic-ref", "refs/heads/totals", "refs/heads/express")
    shutil.copytree(ROOT / "examples/shipping", tmp_path / "harnessctl/examples/shipping")
    terminal = Terminal(tmp_path / "harnessctl")
    _, _, gate, change, look, fix, _ = (ROOT / "docs/tutorial.md").read_text().split("\n## ")

    assert terminal.follow(gate) == [0, 0]
    first = pipeline.pushed("refs/heads/main")
    assert first.code == 0, first.log

    terminal.follow(change)
    model.respond = script(ruling("stands", FAULT, "shipping.py") | PROOF, logic_reviewer=[CLAIM])
    assert pipeline.check().code == 1
    assert any("PASSED `test` under [proof]" in seen.shared for seen in model.requests)
    assert [(comment["path"], comment["line"]) for comment in pipeline.forge.inline] == [("shipping.py", 8)]

    assert terminal.follow(look) == [1, 1]
    on_the_front_page = dict(steps((ROOT / "README.md").read_text()))
    assert len(on_the_front_page) == 2
    for line, shown in on_the_front_page.items():
        assert_shown(shown, terminal.printed[line])

    model.respond = script()
    assert terminal.follow(fix) == [0, 0]
    green = pipeline.check()
    assert (green.code, green.outputs["verdict"]) == (0, "PASS"), green.log
    assert "Fixed in" in pipeline.forge.inline[-1]["body"]
