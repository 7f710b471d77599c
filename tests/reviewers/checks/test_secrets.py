import base64
import random
from dataclasses import replace

import pytest

from harnessctl.workspace.policy.model import Policy
from tests.support.changes import load_change
from tests.support.checked import SoundEpic, dossier_of, findings_in, reviewed, severities
from tests.support.secrets import noise, token


def since(project, base):
    """The findings for the commits after `base`."""
    project.write("staged.txt", "x\n")
    change = load_change(project.workspace, Policy(), base=base, head="HEAD")
    found = findings_in(replace(dossier_of(project, "acceptance"), change=change), "secret")
    assert not any("api03" in finding.model_dump_json() for finding in found)
    return found


def commit(project, path, text):
    project.write(path, text)
    project.commit()
    return project.git("rev-parse", "HEAD").strip()


def test_secrets_block_outside_tests_and_docs_and_are_never_quoted(project):
    before = {"old.py": f'KEY = "{token(0)}"\n', "moved.py": f'a = 1\nKEY = "{token(5)}"\n'}
    after = {
        "old.py": before["old.py"] + "x = 1\n",
        "moved.py": f'a = 1\nAPI_KEY = "{token(5)}"\n',
        "shop/keys.py": f'x = 1\nKEY = "{token(1)}"\nKEY = "{token(2)}"\n',
        "tests/test_keys.py": f'KEY = "{token(3)}"\n',
        "docs/keys.md": f"Use {token(4)}\n",
    }
    found = reviewed(project, "secret", before, after)
    assert [(finding.location, finding.severity) for finding in found] == [
        ("docs/keys.md:1", "medium"),
        ("moved.py:2", "medium"),
        ("shop/keys.py:2", "critical"),
        ("shop/keys.py:3", "critical"),
        ("tests/test_keys.py:1", "medium"),
    ]
    assert not any(token(seed)[20:40] in finding.model_dump_json() for finding in found for seed in range(6))


def test_a_package_or_a_route_is_not_documentation(project):
    blocking = ["app/api/docs/route.ts", "src/ab-testing/keys.js", "src/main/java/com/example/demo/Keys.java"]
    blocking += ["src/shop/snapshots/job.py", "terraform/rds-snapshot/main.tf", "baselines/train.py"]
    blocking += ["services/src/main/java/com/example/Keys.java", "src/billing/specs/client.py"]
    excused = ["examples/shop/src/keys.js", "src/test/java/com/example/Keys.java", "testing/lib/keys.sh"]
    excused += ["packages/app/examples/keys.js", "api/docs/keys.py", "internal/testing/keys.go"]
    excused += ["src/__snapshots__/keys.js", "t/baselines/keys.js"]
    after = {path: f'key = "{token(seed)}"\n' for seed, path in enumerate([*blocking, *excused])}
    found = {finding.path: finding.severity for finding in reviewed(project, "secret", {}, after)}
    assert found == dict.fromkeys(blocking, "critical") | dict.fromkeys(excused, "medium")


@pytest.mark.parametrize(
    ("rest", "severity"),
    [
        (f"{noise(24)}@db.shop.io", "critical"),
        (f"{noise(24)}&#7@db.shop.io", "critical"),
        (f"{noise(24)}@db:5432", "low"),
        (f"{noise(24)}@db.example.com", "low"),
        (f"{noise(24)}@host.docker.internal", "low"),
        ("#{cfg.db.pg_pwd_v2}@db.shop.io", "low"),
    ],
)
def test_a_random_password_in_the_url_of_a_real_host_blocks(project, rest, severity):
    after = {".env": f"DATABASE_URL=postgres://app:{rest}/app\n"}
    assert [finding.severity for finding in reviewed(project, "credential-file", {}, after)] == [severity]


@pytest.mark.parametrize(
    ("start", "severity"),
    [("db.shop.io/app?user=app&", "critical"), ("db.shop.io:1433;user=app;", "critical"), ("db/app?", "low")],
)
def test_a_password_may_be_a_parameter_of_the_url(project, start, severity):
    after = {"db.properties": f"url=jdbc:postgresql://{start}password={noise(24)}\n"}
    assert [finding.severity for finding in reviewed(project, "secret", {}, after)] == [severity]


def test_secrets_in_the_spec_and_tasks(project):
    epic = SoundEpic(project)
    epic.append(f"\nCall it with {token(1)}\n")
    epic.task(1, description=f"Use {token(2)}")
    found = epic.findings("plan")
    assert severities(found) == {epic.spec: "critical", epic.task_path(1): "critical"}
    for finding in found:
        assert "api03" in (project.root / finding.path).read_text().split("\n")[finding.line - 1]
        assert "api03" not in finding.model_dump_json()


def test_credential_files(project):
    secret = f"DB_PASSWORD={noise(14)}\n"
    after = {
        ".env": secret,
        "web/.env": "PORT=80\nDB_PASSWORD=changeme\n",
        "tests/.env": secret + "A=1\n",
        ".env.example": "DB_PASSWORD=\n",
        ".pgpass": "db:5432:*:app:Vq7xTk2Lp9\r\n",
        "web/.pgpass": "localhost:*:*:postgres:postgres\n",
    }
    found = reviewed(project, None, {}, after)
    assert severities(found) == {
        ".env": "critical",
        "web/.env": "low",
        "tests/.env": "medium",
        ".pgpass": "critical",
        "web/.pgpass": "low",
    }
    assert {(finding.check, finding.quote) for finding in found} == {("credential-file", "")}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("yarn.lock", f'resolved "https://example.org/x.tgz?key={token(1)}"\n'),
        (".harness/specs/sh-1-totals.md", f"Use {token(1)}.\n"),
        ("specs/001-totals/spec.md", f"Use {token(1)}.\n"),
        ("shop.sqlite", f"SQLite format 3\0\1{token(1)}\0"),
        ("app.conf", b"port = 80\n" + f"token = {token(1)}\r\n".encode("utf-16-le")),
    ],
    ids=["lock", "bookkeeping", "spec", "binary", "partly UTF-16"],
)
def test_files_that_no_model_reads_are_scanned(project, path, content):
    found = reviewed(project, "secret", {}, {path: content, "a.py": "x = 1\n"})
    assert severities(found) == {path: "critical"}


def test_a_password_added_to_a_tracked_credential_file(project):
    old = f"OLD_PASSWORD={noise(14)}\n"
    new = f"{old}DB_PASSWORD={noise(20)}\nJWT_SECRET=op://shop/jwt\nRESET_PASSWORD=/account/reset\n"
    found = reviewed(project, None, {".env": old}, {".env": new})
    assert [finding.location for finding in found if finding.severity != "low"] == [".env:2"]


def test_a_replaced_private_key_that_begins_like_the_old_one(project):
    def key(seed):
        body = base64.encodebytes(random.Random(0).randbytes(57) + random.Random(seed).randbytes(200))
        return "-----BEGIN " + f"PRIVATE KEY-----\n{body.decode()}-----END " + "PRIVATE KEY-----\n"

    found = reviewed(project, "secret", {"deploy": key(1)}, {"deploy": key(2)})
    assert severities(found) == {"deploy": "critical"}


def test_a_secret_that_a_later_commit_removes_still_blocks(project):
    base = commit(project, "a.py", "x = 1\n")
    leak = commit(project, "keys.py", f'KEY = "{token(1)}"\npassword = "{noise(9)}"\n')
    commit(project, "keys.py", f'KEY = "{token(1)}"\nKEPT = "{token(2)}"\n')
    commit(project, "keys.py", f'KEPT = "{token(2)}"\n')
    kept, removed = since(project, base)
    assert [(kept.severity, kept.line), (removed.severity, removed.line)] == [
        ("critical", 1),
        ("critical", None),
    ]
    assert leak[:12] in removed.explanation


def test_a_merge_answers_for_what_it_adds_and_not_for_the_base(project):
    start = commit(project, "a.py", "x = 1\n")
    leaked = commit(project, "old.py", f'KEY = "{token(1)}"\n')
    base = commit(project, "old.py", "KEY = None\n")
    project.git("switch", "-qc", "topic", start)
    commit(project, "b.py", "y = 1\n")
    project.git("merge", "--no-commit", leaked)
    commit(project, "b.py", f'y = "{token(2)}"\n')
    project.git("merge", "--no-edit", base)
    project.git("mv", "a.py", "c.py")
    commit(project, "b.py", "y = 2\n")
    assert severities(since(project, base)) == {"b.py": "critical"}


def test_a_placeholder_is_not_reported(project):
    files = {
        "a.py": 'api_key = "YOUR_API_KEY"\n',
        "b.sh": "curl -H 'Authorization: Bearer YOUR_API_KEY' host\n",
    }
    assert reviewed(project, None, {}, files) == []
