import pytest

from harnessctl.dossier.tools import MAX_LINES, MAX_MATCHES, RepositoryTools
from tests.support.dossiers import KEY_LINES, PASSWORD, PRIVATE_KEY, blocks, changed, planned

VERDICT = ".harness/features/sh-1/councils/verdict-plan_council.json"


@pytest.fixture
def tools(project):
    before = {
        "src/cart.py": "def total():\n    return 1\n",
        "src/web/cart.ts": "total(42)\n",
        "notes.txt": f'{PRIVATE_KEY}password = "{PASSWORD}"\n',
        "logo.png": b"\x89PNG\0total",
        ".env": "SHOP=hidden\nSKIP_TESTS=1\n",
        VERDICT: '{"total": "PASS"}',
    }
    dossier = changed(project, before, {"src/cart.py": "def total():\n    return 2\n"})
    project.write("loose.py", "total = 'untracked'\n")
    return RepositoryTools(dossier)


def rows(result):
    return result.split("\n")[1:-1]


def test_read_file_gives_numbered_lines_of_either_version(tools):
    assert not tools.calls
    assert rows(tools.call("read_file", {"path": "./src/cart.py"})) == ["1\tdef total():", "2\t    return 2"]
    old = tools.call("read_file", {"path": "src/cart.py", "start_line": 2, "end_line": None, "base": True})
    assert rows(old) == ["2\t    return 1"]
    assert tools.calls


def test_search_and_list_see_only_tracked_files_that_may_be_shown(tools):
    assert rows(tools.call("search", {"pattern": "total"})) == [
        "src/cart.py:1: def total():",
        "src/web/cart.ts:1: total(42)",
    ]
    assert rows(tools.call("list_files", {})) == [
        ".env",
        "README.md",
        "logo.png",
        "notes.txt",
        "src/cart.py",
        "src/web/cart.ts",
    ]
    assert tools.call("search", {"pattern": "hidden", "glob": ".env"}) == "No line matches."
    settings = tools.call("read_file", {"path": ".env"})
    assert "SKIP_TESTS=1" in settings and "hidden" not in settings
    for path in (
        VERDICT,
        "loose.py",
        "logo.png",
        "../project/README.md",
        ".git/config",
        "HEAD:README.md",
        "src",
    ):
        assert tools.call("read_file", {"path": path}).startswith("No tracked text file")


def test_search_and_list_read_globs_alike(tools):
    for glob in ("*.ts", "src/web", "src/web/", "cart.ts", "**/*.{ts,js}", "src/**/*.ts"):
        assert rows(tools.call("list_files", {"glob": glob})) == ["src/web/cart.ts"]
        found = tools.call("search", {"pattern": r"(?:total)\(\d*\)", "regex": True, "glob": glob})
        assert rows(found) == ["src/web/cart.ts:1: total(42)"]


def test_secrets_can_be_neither_read_nor_guessed(tools):
    middle = tools.call("read_file", {"path": "notes.txt", "start_line": 5, "end_line": 5})
    assert "[MASKED:" in middle and KEY_LINES[3] not in middle
    assert "[MASKED:" in tools.call("search", {"pattern": "password"})
    for guess in ({"pattern": PASSWORD[:3]}, {"pattern": f'= "({PASSWORD[0]}|.M)', "regex": True}):
        assert tools.call("search", guess) == "No line matches."


def test_bad_calls_get_a_sentence(tools):
    for name, arguments, expected in [
        ("run", {}, "no such tool"),
        ("read_file", {}, '"path" is wrong'),
        ("read_file", {"path": "README.md", "start_line": "top"}, '"start_line" is wrong'),
        ("read_file", {"path": "README.md", "ref": "HEAD~1"}, '"ref" is wrong'),
        ("read_file", {"path": "README.md", "start_line": 9}, "lines 1 to 1"),
        ("search", {"pattern": " "}, "empty"),
        ("search", {"pattern": "a\nb"}, "line break"),
        ("search", {"pattern": "(", "regex": True}, "not valid"),
        ("search", {"pattern": "\ud800"}, "is wrong"),
        ("list_files", {"glob": "[z-a"}, "No tracked file"),
    ]:
        assert expected in tools.call(name, arguments)


def test_history_gives_the_messages_behind_a_line_and_nothing_later(project):
    project.write("cart.py", "check_stock()\npay()\n")
    project.commit(f'Check the stock first\n\nTwo buyers got one item. password = "{PASSWORD}"')
    project.write("cart.py", "check_stock()\npay(now)\n")
    project.commit("Pay at once")
    tools = RepositoryTools(changed(project, {}, {"cart.py": "pay(now)\n"}))
    project.commit("Drop check_stock")
    ((_, message),) = blocks(tools.call("history", {"path": "cart.py", "line": "check_stock"}), "commit")
    assert "Two buyers got one item" in message and PASSWORD not in message
    assert "No line" in tools.call("history", {"path": "cart.py", "line": "refund"})


def test_long_results_are_bounded_and_say_so(project):
    for n in range(320):
        project.write(f"pkg{n % 2}/m{n}.py", "needle\n" * (1000 if n == 0 else 1))
    project.commit()
    tools = RepositoryTools(planned(project, []))
    text = tools.call("read_file", {"path": "pkg0/m0.py"})
    assert text.count("needle") == MAX_LINES and text.endswith(f"line {MAX_LINES + 1}.")
    matches = tools.call("search", {"pattern": "needle"})
    assert matches.count("needle") == MAX_MATCHES and "more matches" in matches
    assert blocks(tools.call("list_files", {}), "files") == [("", "README.md\npkg0/\npkg1/")]
    assert "no base version" in tools.call("read_file", {"path": "README.md", "base": True})


def test_definitions_keep_to_the_strict_schema_subset():
    assert [tool["name"] for tool in RepositoryTools.definitions] == [
        "read_file",
        "search",
        "list_files",
        "history",
    ]
    for schema in (tool["input_schema"] for tool in RepositoryTools.definitions):
        assert schema["additionalProperties"] is False
        assert set(schema["required"]) <= set(schema["properties"])
        assert all(set(field) == {"type", "description"} for field in schema["properties"].values())
