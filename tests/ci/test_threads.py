from types import SimpleNamespace

import pytest

from harnessctl.ci.suggestions import suggestion_for
from harnessctl.records.findings import Finding
from tests.support.jobs import gitlab_job
from tests.support.reviewing import BUG, BUGGY, FIX, FIXED, finding, ruling, script

DOCSTRING = '''    """The order's total, in cents."""'''
GO = "func total(p []int) int {\n\tif len(p) > 0 {\n\t\treturn sum(p[1:])\n\t}\n}\n"


def offered(replacement, quote=BUG, line=3, path="shop.py", text=BUGGY, hunks=((1, 7),)):
    found = Finding(severity="high", title="", path=path, line=line, quote=quote, replacement=replacement)
    change = SimpleNamespace(tree=SimpleNamespace(read={path: text.encode()}.get))
    return suggestion_for(found, SimpleNamespace(path=path, hunks=hunks), change)


@pytest.mark.parametrize(
    ("given", "edit"),
    [
        ({"replacement": FIX}, (3, 3, FIX)),
        ({"replacement": f"{FIX.strip()}\r\n", "quote": BUG.strip()}, (3, 3, FIX)),
        ({"replacement": FIX, "text": "\ufeff" + BUGGY.replace("\n", "\r\n")}, (3, 3, FIX)),
        ({"replacement": FIX, "quote": f"{DOCSTRING}\n{BUG}", "line": 2}, (2, 3, FIX)),
        (
            {"replacement": "return sum(p)", "quote": "return sum(p[1:])", "path": "a.go", "text": GO},
            (3, 3, "\t\treturn sum(p)"),
        ),
    ],
)
def test_a_replacement_that_fits_is_offered(given, edit):
    assert offered(**given) == edit


@pytest.mark.parametrize(
    "given",
    [
        {"replacement": ""},
        {"replacement": BUG},
        {"replacement": "    return sum(prices"},
        {"replacement": "sum(prices)", "quote": "sum(prices[1:])"},
        {"replacement": "cents = sum(prices)\nreturn cents"},
        {"replacement": FIX, "line": 2},
        {"replacement": FIX, "quote": f"{DOCSTRING}\n{BUG}", "line": 2, "hunks": [(1, 2), (3, 7)]},
        {"replacement": '    return pay("[MASKED:token]")'},
        {"replacement": '    """\n   ```\n@everyone\n    """'},
        {"replacement": '    """\n/merge\n    """'},
        {"replacement": f"{FIX}  # \u202e"},
        {"replacement": f"{FIX}\n" * 30},
        {"replacement": "\tif len(p) > 1", "quote": "if len(p) > 0 {", "line": 2, "path": "a.go", "text": GO},
    ],
)
def test_any_other_replacement_is_not(given):
    assert offered(**given) is None


@pytest.mark.parametrize(("forge", "fence"), [("github", "suggestion"), ("gitlab", "suggestion:-0+1")])
def test_a_thread_has_the_fix_and_says_what_became_of_the_finding(pipeline, project, model, forge, fence):
    def push(text):
        project.write("shop.py", text)
        project.commit()
        return pipeline.check().code if forge == "github" else gitlab_job(pipeline)[0]

    raising = script(logic_reviewer=[finding(quote=f"{DOCSTRING}\n{BUG}") | {"replacement": FIX}])
    model.respond = raising
    pipeline.open()
    assert push(BUGGY) == 1
    (opening,) = pipeline.forge.inline
    assert "**Must fix**" in opening["body"]
    assert opening["body"].endswith(f"\n\n```{fence}\n{FIX}\n```\n")
    if forge == "github":
        assert (opening["start_line"], opening["line"]) == (2, 3)

    model.respond = script(examiner=ruling("fixed", FIX))
    assert (push(FIXED), push(FIXED)) == (0, 0)
    assert opening.get("resolved", False) == (forge == "gitlab")
    model.respond = raising
    assert push(BUGGY) == 1
    replies = [comment["body"].split("\n")[1].partition(" in ")[0] for comment in pipeline.forge.inline[1:]]
    assert replies == ["Fixed", "It blocks again"]
