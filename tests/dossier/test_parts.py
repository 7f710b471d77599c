import pytest

from harnessctl.dossier.parts import split
from harnessctl.records.documents import Document
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from tests.support.dossiers import KEY_LINES, PASSWORD, PRIVATE_KEY, blocks, changed, planned

SPEC = Document("specs/totals.md", "spec", "# Totals\n\nThe total is in cents.\n")


def module(name, lines=20):
    return "".join(f"{name}_{n} = {n} * 1000\n" for n in range(lines))


def test_a_plan_is_one_part_of_documents(project):
    (part,) = split(planned(project, [SPEC]))
    assert blocks(part.text, "spec") == [(SPEC.path, SPEC.text.rstrip())]
    assert (part.paths, part.number, part.count) == ((SPEC.path,), 1, 1)


def test_documents_past_the_limit_are_refused_naming_the_largest(project):
    huge = Document("specs/huge.md", "spec", "The total is in cents.\n" * 25_000)
    with pytest.raises(HarnessError, match=r"specs/huge.md.*limit of 150,000"):
        split(planned(project, [SPEC, huge]))


def test_the_outline_names_every_path_and_excluded_files_show_nothing_more(project):
    before = {"old.py": module("kept"), "gone.py": "gone = 1\n"}
    after = {
        "old.py": None,
        "new.py": module("kept"),
        "gone.py": None,
        "uv.lock": "pinned",
        ".env": "MAILER=plainsecretword",
    }
    (part,) = split(changed(project, before, after | {"a\nb.txt": "odd\n"}))
    assert blocks(part.text, "outline")[0][1].split("\n") == [
        "added: .env",
        'added: "a\\nb.txt"',
        "deleted: gone.py",
        "renamed: new.py (was old.py)",
        "added: uv.lock (not shown, excluded by rule: lock)",
    ]
    assert "+pinned" not in part.text and "plainsecretword" not in part.text
    assert "-gone = 1" in part.text


def test_a_change_of_excluded_files_has_no_part(project):
    assert split(changed(project, {}, {"uv.lock": "pinned"})) == []


def test_harness_output_and_commits_do_not_alter_the_text(project):
    first = split(changed(project, {}, {"a.py": "a = 1\n"}))
    project.git("commit", "--allow-empty", "--only", "-m", "Move on")
    assert split(changed(project, {}, {".harness/features/sh-1/state.json": "{}"})) == first


def test_secrets_are_masked_in_documents_and_in_a_hunk_from_the_middle_of_a_key(project):
    edited = PRIVATE_KEY.replace(KEY_LINES[6], KEY_LINES[6][::-1])
    note = Document("specs/db.md", "spec", f'Log in with password = "{PASSWORD}"\n')
    after = {"notes.txt": edited, "login.py": f"connect({PASSWORD!r})\n"}
    (part,) = split(changed(project, {"notes.txt": PRIVATE_KEY}, after, documents=[note]))
    assert not [secret for secret in (*KEY_LINES, KEY_LINES[6][::-1], PASSWORD) if secret in part.text]
    assert "+connect('[MASKED:" in part.text


def test_a_new_spec_is_shown_once_but_deletions_and_rules_get_a_patch(project):
    plan = Document("specs/plan.md", "plan", "Step one.\n")
    rules = Document("AGENTS.md", "rules", "Use cents.\n")
    after = {document.path: document.text for document in (SPEC, plan, rules)}
    (part,) = split(
        changed(project, {plan.path: "Step one.\nStep two.\n"}, after, documents=[SPEC, plan, rules])
    )
    assert [path for path, _ in blocks(part.text, "patch")] == ["AGENTS.md", "specs/plan.md"]
    assert set(part.paths) == set(after)


def test_400_files_and_25000_lines_are_shown_in_full(project):
    files = {f"pkg{n % 17}/m{n}.py": module(f"value{n}", 63) for n in range(400)}
    parts = split(changed(project, {}, files, documents=[SPEC]))
    shown = {path: body for part in parts for path, body in blocks(part.text, "patch")}
    assert shown == {path: "@@\n+" + text.rstrip().replace("\n", "\n+") for path, text in files.items()}
    assert sorted(path for part in parts for path in part.paths) == sorted(files)
    assert 1 < len(parts) <= 6
    for part in parts:
        assert estimate_tokens(part.text) <= 101_000
        assert blocks(part.text, "spec") and len(blocks(part.text, "outline")[0][1].split("\n")) == 400


def test_folders_stay_together_and_a_test_goes_with_its_source(project):
    names = {"cart": "shop", "order": "shop", "login": "users", "token": "users"}
    files = {f"{folder}/{name}.py": module(name, 30) for name, folder in names.items()}
    files |= {f"tests/test_{name}.py": module(f"t{name}", 30) for name in names}
    parts = split(changed(project, {}, files, limits={"part_tokens": 1700}))
    assert [set(part.paths) for part in parts] == [
        {"shop/cart.py", "shop/order.py", "tests/test_cart.py", "tests/test_order.py"},
        {"users/login.py", "users/token.py", "tests/test_login.py", "tests/test_token.py"},
    ]


@pytest.mark.parametrize("lines", [21, 150, 900])
def test_growing_one_file_leaves_the_other_parts_identical(project, lines):
    files = {f"pkg{n // 8}/m{n}.py": module(f"value{n}") for n in range(32)}
    before = split(changed(project, {}, files, limits={"part_tokens": 3000}))
    after = split(changed(project, {}, {"pkg0/m1.py": module("value1", lines)}, limits={"part_tokens": 3000}))
    untouched = {part.text for part in before if "pkg0/m1.py" not in part.paths}
    assert len(untouched) >= 3
    assert untouched < {part.text for part in after}


@pytest.mark.parametrize("text", [module("value", 900), "word " * 4000 + "\n", "数据" * 3000 + "\n"])
def test_a_file_too_large_for_a_part_is_divided_and_nothing_is_lost(project, text):
    parts = split(changed(project, {}, {"big.txt": text}, limits={"part_tokens": 1000}))
    pieces = [body for part in parts for _, body in blocks(part.text, "patch")]
    assert len(parts) > 3 and all(part.paths == ("big.txt",) for part in parts)
    assert max(map(estimate_tokens, pieces)) <= 1000
    assert "".join(pieces).replace("\n", "") == "@@" + "".join(f"+{line}" for line in text.splitlines())


def test_a_credential_file_stays_masked_under_a_new_name(project):
    before = "".join(f"SETTING_{n}=on\n" for n in range(9)) + "MAILER=plainsecretword\n"
    after = {".env": None, "notes.txt": before.replace("9=on", "9=off") + "LAST=1\n"}
    (part,) = split(changed(project, {".env": before}, after))
    assert ("LAST=1" in part.text, "plainsecretword" in part.text) == (True, False)
