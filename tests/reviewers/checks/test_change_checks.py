import sys

from tests.support.checked import reviewed, severities


def conflict(ours):
    return f"{'<' * 7} HEAD\n{ours}\n{'=' * 7}\ntheirs\n{'>' * 7} topic\n"


def test_an_ordinary_change_is_quiet(project):
    files = {"shop/a.py": "x = 1\n", "a.json": "{}", "a.toml": "a = 1", "a.yml": "a: !Ref b\n---\nc: 1\n"}
    assert reviewed(project, None, {}, files) == []


def test_conflict_markers(project):
    after = {
        "main.go": conflict("one") + conflict("two"),
        "model.bin": f"version https://git-lfs.github.com/spec/v1\n{conflict('size 1')}",
        "stray.c": f"int a;\n{'>' * 7} topic\n",
        "README.md": conflict("three"),
        "setup.ps1": conflict("wide").encode("utf-16"),
        "yarn.lock": "a\n" * 150_000 + conflict("large"),
        "tests/cart.test.js": conflict("four"),
        "docs/git.md": f"```\n{conflict('five')}```\n",
        "tests/fixtures/a.txt": conflict("six"),
        "shop/sample.py": f'TEXT = """\n{conflict("seven")}"""\n',
        "notes.rst": f"Heading\n{'=' * 7}\n",
    }
    found = reviewed(project, "conflict-marker", {}, after)
    blocking = [finding.location for finding in found if finding.severity != "low"]
    assert blocking == [
        "README.md:1",
        "main.go:1",
        "main.go:6",
        "model.bin:2",
        "setup.ps1:1",
        "stray.c:2",
        "tests/cart.test.js:1",
        "yarn.lock:150001",
    ]
    assert "notes.rst" not in severities(found)


def test_files_that_no_longer_parse(project):
    before = {"a.py": "x = 1\n", "package.json": "{}", "a.toml": "a = 1\n", "ci.yml": "a: 1\n"}
    after = {
        "a.py": 'x = 1\nprint(f"{x}"\n',
        "package.json": '{\n"a": 1,}',
        "a.toml": "a = 1\na = 2\n",
        "ci.yml": "a: ${{ b }}\nc: d: e\n",
        "tsconfig.json": '{"a": "//", // why\n"b": }',
        "extra.json": '{"a": "${b}"\n}}',
        "comma.json": '{"a": "{{ b }}"\n"c": "${d}"}',
        "noted.json": '{ // why\n"a": }',
        "compose.yml": "a: ${B}\n  c: d\n",
        "main.py": "x = [[a]]\nif __name__ == 1\n  pass\n",
        "shop/templates.py": "x = 1\ndef f(:\n",
        "tests/test_new.py": "x = 1\ndef f(:\n  pass\n",
    }
    found = reviewed(project, "syntax-error", before, after)
    assert {(finding.path, finding.line, finding.severity) for finding in found} == {
        (path, 2, "high") for path in after
    }


def test_utf_16_blocks_only_where_a_files_own_tools_refuse_it(project):
    texts = {"a.py": "x = 1\n", "package.json": "{}", "a.toml": "a = 1\n", "a.yml": "a: 1\n", "a.json": "{}"}
    after = {path: text.encode("utf-16") for path, text in (texts | {"old.py": "x = 2\n"}).items()}
    found = reviewed(project, "syntax-error", texts | {"old.py": "x = 1\n".encode("utf-16")}, after)
    assert severities(found) == dict.fromkeys(["a.py", "package.json", "a.toml"], "high")


def test_python_that_used_to_parse_must_still_whatever_its_folder(project):
    path = "shop/templatetags/money.py"
    found = reviewed(project, "syntax-error", {path: "def f():\n    pass\n"}, {path: "def f()\n    pass\n"})
    assert severities(found) == {path: "high"}


def test_what_was_never_meant_to_parse_here_does_not_block(project):
    before = {"old.py": "def f(:\n", "config.json": "{}", "stored.json": "{}", "events.json": "{}"}
    after = {
        "old.py": "def g(:\n",
        "config.json": '{\n  // why\n  "a": 1\n}',
        "tsconfig.base.json": '{"a": 1, /* why */}',
        "events.json": '{"a": 1}\n{"a": 2}\n',
        "empty.json": "",
        "deep.json": "[" * 5000 + "]" * 5000,
        "chart/templates/pod.yaml": "a: b: c\n",
        "pod.yaml": "{{- if .Values.on }}\na: b\n{{- end }}\n",
        "tests/data/bad.py": "def h(:\n",
        "tests/bad.toml": "a =\n",
        "inline.toml": "a = {\n  b = 1,\n}\n",
        "generic.py": "def first[T](items: list[T]) -> T: ...\n",
        "alias.py": "type Cents = int\n",
        "nested.py": 'print(f"{row["name"]}")\n',
        "template_string.py": 'greeting = t"hello {name}"\n',
        "legacy.py": 'print "hello"\n',
        "latin.py": b"# coding: latin-1\nname = '\xe9'\n",
        "maven.yml": "version: @project.version@\n",
        "terraform.yaml": "a:\n  - b\n%{ if on }\n  - c\n%{ endif }\n",
        "symfony.yml": "a: %kernel.root%/x\n",
        "go.yml": "{{/* a: b\n*/}}\na:\n{{ toYaml .B | indent 2 }}\nc: d\n",
        "branches.toml": "# {% if on %}\na = 1\n# {% else %}\na = 2\n# {% endif %}\n",
        "version.py": "VERSION = @VERSION@\nNAME = {{ name }}.{{ kind }}\n",
        "mako.yml": "% if on:\na: b\n% endif\n",
        "formatted.py": "from {package} import a\n",
        "jekyll.json": "---\n---\n[]\n",
        "newer.yml": "a: &x.y [:b, {c:}]\n\t\nd: *x.y\n",
        "wide.json": '{"a": 1}'.encode("utf-16"),
        "stored.json": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n",
    }
    placeholders = ("${f(a)}", "#{A}", "$(A)", "$A", "__A__", "<%= a %>", "<A>", "%(a)s", "((a))", "{{a}}")
    placeholders += ("${{ a }}", "{a}", "%s", "$1", "@Model.A")
    after |= {f"filled{at}.json": f'{{\n"a": {each}\n}}' for at, each in enumerate(placeholders)}
    for name in ("link.json", "link.toml", "link.py"):
        (project.root / name).symlink_to("../shared/a b")
    found = severities(reviewed(project, "syntax-error", before, after))
    assert [path for path, severity in found.items() if severity != "low"] == []
    assert found.keys().isdisjoint({"link.json", "link.py", "stored.json", "newer.yml", "config.json"})
    assert ("generic.py" in found) == (sys.version_info < (3, 12))


def test_deleted_tests_but_not_renamed_or_moved_ones(project):
    def tests(*names):
        return "".join(f"def test_{name}():\n    assert {name}\n\n" for name in names)

    before = {
        "tests/test_a.py": tests("kept", "dropped"),
        "tests/test_b.py": tests("old_name"),
        "tests/test_c.py": tests("stays", "moves"),
        "cart_test.go": "func TestCart(t *testing.T) {}\n",
    }
    after = {
        "tests/test_a.py": tests("kept"),
        "tests/test_b.py": tests("new_name"),
        "tests/test_c.py": tests("stays"),
        "tests/test_d.py": tests("moves"),
        "cart_test.go": None,
    }
    found = reviewed(project, "test-deleted", before, after)
    assert [(finding.location, finding.severity, finding.side) for finding in found] == [
        ("cart_test.go:1", "medium", "base"),
        ("tests/test_a.py:4", "medium", "base"),
    ]


def test_newly_skipped_tests_but_not_conditional_ones(project):
    after = {
        "tests/test_a.py": "@pytest.mark.skip\ndef test_a(): ...\n@pytest.mark.skip\ndef test_b(): ...\n",
        "tests/test_b.py": "@pytest.mark.skipif(CI)\ndef test_c():\n    if slow:\n        pytest.skip()\n",
        "cart.test.js": "it.skip('adds', () => {})\n",
        "cart_test.go": 'func TestCart(t *testing.T) {\n\tt.Skip("later")\n}\n',
    }
    found = reviewed(project, "test-skipped", {}, after)
    assert {finding.severity for finding in found} == {"medium"}
    assert [finding.location for finding in found] == [
        "cart.test.js:1",
        "cart_test.go:1",
        "tests/test_a.py:1",
        "tests/test_a.py:3",
    ]
