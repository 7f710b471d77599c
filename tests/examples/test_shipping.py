import shutil
from pathlib import Path

from tests.support.proving import needs_bubblewrap
from tests.support.reviewing import finding, ruling, script

EXAMPLE = Path(__file__).parents[2] / "examples/shipping"
FAULT = "    standard = 0 if order_cents > FREE_FROM_CENTS else FEE_CENTS"
SCRIPT = "from shipping import fee\nraise SystemExit(42 if fee(5000) else 0)\n"


@needs_bubblewrap
def test_the_example_is_blocked_with_a_proof_although_its_tests_pass(project, model):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("change"))
    project.commit()
    project.git("switch", "--quiet", "--create", "express")
    shutil.copy(EXAMPLE / "change/shipping.py", project.root)
    claim = finding(quote=FAULT, path="shipping.py", title="An order of 50.00 no longer ships free")
    model.respond = script(
        ruling("stands", FAULT, "shipping.py") | {"script": SCRIPT}, logic_reviewer=[claim]
    )

    result = project.run("review")

    assert result.code == 1
    assert "Proof: reproduced: passes before, fails after" in result.out
    assert any("PASSED `test` under [proof]" in seen.shared for seen in model.requests)
