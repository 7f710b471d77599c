import json

from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.fencing import fence
from harnessctl.records.documents import Document
from tests.support.dossiers import PASSWORD, changed, planned

OLD = """\
def refund(order):
    check(order)
    return None

def charge(order):
    if order.paid:
        raise AlreadyPaid(order)
    limit = 100
    return send(order, limit)
"""
NEW = """\
def refund(order):
    check(order)
    return None

def charge(order):
    limit = 100
    check(order)
    amount = order.total * 2
    return send(order, limit)
"""
VERDICT = ".harness/features/sh-1/councils/verdict-plan_council.json"


def pay(project):
    before = {"src/pay.py": OLD, "lib/util.py": "def send(order, limit):\n    post(order)\n"}
    return Quotes(changed(project, before, {"src/pay.py": NEW}))


def place(anchor):
    return anchor and (anchor.path, anchor.side, anchor.line, anchor.end_line)


def test_quotes_as_models_write_them(project):
    quotes = pay(project)
    for quote, first, last in [
        ("amount = order.total * 2", 8, 8),
        ("\tamount=order.total*2  \r\n", 8, 8),
        ("+    amount = order.total * 2", 8, 8),
        ("`amount = order.total * 2`", 8, 8),
        ("```python\namount = order.total * 2\n```", 8, 8),
        ("7\t    check(order)\n8\t    amount = order.total * 2", 7, 8),
        ("src/pay.py:8: amount = order.total * 2", 8, 8),
        ("check(order) amount = order.total * 2", 7, 8),
        ("check(order)\\n    amount = order.total * 2", 7, 8),
        ("def charge(order):\n    ...\n    return send(order, limit)", 5, 9),
        ("def charge(order):\n    # ...\n+    amount = order…", 5, 8),
        (
            " def charge(order):\n-    if order.paid:\n-        raise AlreadyPaid(order)\n     limit = 100",
            5,
            8,
        ),
        ("check(order)", 7, 7),
    ]:
        assert place(quotes.find("src/pay.py", quote))[2:] == (first, last), quote


def test_paths_as_models_write_them(project):
    quotes = pay(project)
    for path in (
        "b/src/pay.py",
        "./src/pay.py:12",
        "`src/pay.py:3-9`",
        "src\\pay.py",
        "pay.py",
        "",
        "lib/util.py",
    ):
        assert place(quotes.find(path, "order.total * 2")) == ("src/pay.py", "head", 8, 8), path
    assert place(quotes.find("a/lib/util.py#L2", "post(order)")) == ("lib/util.py", "head", 2, 2)
    assert quotes.find("", "post(order)") is None
    assert quotes.find("nowhere.py", "limit") is None


def test_text_that_is_not_there_or_is_trivial_never_anchors(project):
    quotes = pay(project)
    for quote in [
        "",
        " \n",
        "):",
        "...",
        "+",
        "limit = 10",
        "amount = order.total * 3",
        "def charge(order):\n    return send(order, limit)",
        "return send(order, limit)\n...\ndef charge(order):",
        "def charge(order):\n...\n    verify(order)",
        "-    amount = invented()\n+    amount = order.total * 2",
        "amount = [MASKED:12ab]",
        "if ... :",
    ]:
        assert quotes.find("src/pay.py", quote) is None, quote


def test_an_anchor_holds_the_real_text_and_its_surroundings(project):
    quotes = pay(project)
    anchor = quotes.find("src/pay.py", "order.total*2")
    assert anchor.quote == "order.total * 2"
    assert (anchor.excerpt_line, anchor.excerpt) == (5, NEW[NEW.index("def charge") :].rstrip())
    assert quotes.text("src/pay.py") == NEW


def test_deleted_text_is_on_the_base_side_unless_the_file_still_has_it(project):
    before = {"a.py": "lock()\nwork()\nlock()\nif paid: stop()\n", "gone.py": "\nretired = True\n"}
    quotes = Quotes(changed(project, before, {"a.py": "lock()\nwork()\n", "gone.py": None}))
    assert place(quotes.find("a.py", "if paid: stop()")) == ("a.py", "base", 4, 4)
    assert place(quotes.find("a.py", "lock()")) == ("a.py", "head", 1, 1)
    assert place(quotes.find("a.py", "-lock()")) == ("a.py", "base", 3, 3)
    assert place(quotes.find("gone.py", "retired = True")) == ("gone.py", "base", 2, 2)
    assert quotes.text("gone.py") is None


def test_a_renamed_file_answers_to_its_old_name(project):
    quotes = Quotes(changed(project, {"old.py": OLD}, {"old.py": None, "new.py": OLD.replace("100", "200")}))
    assert place(quotes.find("old.py", "limit = 100")) == ("new.py", "base", 8, 8)


def test_masked_and_defused_text_can_be_quoted_as_it_was_shown(project):
    source = f'\ufeffx = 1\r\npassword = "{PASSWORD}"\r\nstart = "<|im_start|>"\r\n'
    quotes = Quotes(changed(project, {}, {"a.py": source}))
    for quote in (quotes.text("a.py").split("\n")[1], 'password = "[MASKED]"', f'password = "{PASSWORD}"'):
        anchor = quotes.find("a.py", quote)
        assert anchor.line == 2 and PASSWORD not in anchor.quote + anchor.excerpt
    assert quotes.find("a.py", fence("file", 'start = "<|im_start|>"').split("\n")[1]).line == 3


def test_masked_values_and_harness_output_never_anchor(project):
    files = {".env": "SHOP=north-west\n", VERDICT: '{"verdict": "READY"}', "a.py": "a = 1\n"}
    quotes = Quotes(changed(project, {}, files, documents=[Document(VERDICT, "history", files[VERDICT])]))
    for path in (".env", VERDICT):
        assert quotes.find(path, files[path]) is None
    assert quotes.text(VERDICT) is None


def test_prose_is_found_without_its_markup_and_in_chinese(project):
    text = "# 退款\n\n- **FR-01**: The `total` isn't\n  rounded.\n- 退款金额不得超过订单金额。\n"
    quotes = Quotes(planned(project, [Document(".harness/specs/sh-1.md", "spec", text)]))
    assert place(quotes.find("", "FR-01: The total isn’t rounded.")) == (
        ".harness/specs/sh-1.md",
        "head",
        3,
        4,
    )
    assert quotes.find("sh-1.md", "不得超过").line == 5


def test_a_quote_from_a_rendered_task_gets_the_line_of_the_real_file(project):
    task = {"id": "sh-1.1", "status": "done", "title": "Add up", "criteria": ["One line", "金额 is in cents"]}
    path = ".harness/tasks/sh-1.1.json"
    project.write(path, json.dumps(task, indent=2))
    rendering = '{"criteria": ["One line", "金额 is in cents"],\n"id": "sh-1.1",\n"title": "Add up"}\n'
    quotes = Quotes(planned(project, [Document(path, "task", rendering)]))
    assert quotes.find(path, '"title": "Add up"').line == 4
    assert quotes.find(path, '"criteria": ["One line", "金额 is in cents"]').line == 7
    assert quotes.find(path, "金额 is in cents").line == 7
    assert quotes.text(path) == json.dumps(task, indent=2)
