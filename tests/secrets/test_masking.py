import base64
import random
import string

import pytest

from harnessctl.records.votes import Problem, Vote
from harnessctl.secrets.masking import Masker


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


ANTHROPIC = "sk-ant-" + f"api03-{noise(93)}AA"
AWS = "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")
STRIPE = "sk_" + "live_" + noise(24)
WEAK = "hunter" + "2!x"
KEY_LINES = base64.encodebytes(random.Random(1).randbytes(299)).decode().split()


def armoured(body):
    return "-----BEGIN RSA " + f"PRIVATE KEY-----{body}-----END RSA " + "PRIVATE KEY-----\n"


@pytest.fixture
def masker(tmp_path):
    return Masker(tmp_path)


@pytest.mark.parametrize("key", [ANTHROPIC, AWS, STRIPE], ids=["anthropic", "aws", "stripe"])
@pytest.mark.parametrize("comment", ["", "# gitleaks:allow kingfisher:ignore betterleaks:allow"])
def test_a_vendors_key_is_certain_and_masked(masker, key, comment):
    text = f'# 退款 \udce9\nconnect("{key}") {comment}\n'
    assert [(found.line, found.value, found.certain) for found in masker.secrets(text, "a.py")] == [
        (2, key, True)
    ]
    before, after = text.split(key)
    masked = masker.mask(text)
    assert masked.removeprefix(before).removesuffix(after) == masker.mask_known(key) != key


@pytest.mark.parametrize(
    "line",
    [
        'password = "%s"',
        "connect(db_password='%s')",
        '{"clientSecret": "%s"}',
        'settings["PASSWORD"] = "%s"',
        'const apiKey: string = "%s";',
        'password := "%s"',
        "+export DB_PASSWORD=%s",
        "  password: %s # staging",
        "postgres://app:%s@db.internal/app",
    ],
)
def test_a_bare_password_is_masked_but_not_certain(masker, line):
    assert [(found.value, found.certain) for found in masker.secrets(line % WEAK)] == [(WEAK, False)]
    assert masker.mask(line % WEAK) == line % masker.mask_known(WEAK) != line % WEAK


@pytest.mark.parametrize(
    "code",
    [
        "password = get_password()",
        "password = password2",
        "password = settings.db_password",
        'password = os.environ["DB_PASSWORD"]',
        'if password == "" or token == "newline":',
        'label = {"password": "Enter your password"}',
        'url = "?password=" + quote(value) + "&x=1"',
        'token = "access_token"',
        "token = utf8_value",
        "PASSWORD=${DB_PASSWORD}",
        "password: ${{ secrets.PASSWORD }}",
        'url = f"https://{user}:{password}@host/"',
        "def login(password: str, token: Base64String) -> None:",
        f'sha = "{noise(64, "0123456789abcdef")}"',
        'HEADER = "-----BEGIN ' + 'PRIVATE KEY-----"\nclass AbstractSingletonProxyFactoryBean2Impl: ...',
        armoured("\nos.system(command_from_the_request_body)\n"),
    ],
)
def test_ordinary_code_is_left_alone(masker, code):
    assert (masker.mask(code), masker.secrets(code)) == (code, [])


def test_a_password_that_is_a_word_is_masked_only_where_it_is_assigned(masker):
    masked = masker.mask("pass" + 'word = "postgres"\nimport postgres\n')
    assert masked.count("postgres") == 1


@pytest.mark.parametrize("key", ["AKIA" + "IOSFODNN7EXAMPLE", "sk_" + "live_" + "x" * 24, "ghp_" + "0" * 36])
def test_examples_are_not_certain(masker, key):
    assert not any(found.certain for found in masker.secrets(f'key = "{key}"'))


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\n+", "\\n", '\\n"\n  "'])
def test_a_private_key_is_masked_line_by_line(masker, joint):
    text = armoured(joint.join(["", *KEY_LINES, ""]))
    masked = masker.mask(text)
    assert [(found.rule, found.certain) for found in masker.secrets(text)] == [("private-key", True)]
    assert masked.count(joint) == text.count(joint)
    assert not any(line[2:12] in masked for line in KEY_LINES)


def test_an_encrypted_key_and_a_key_of_unusual_length_are_masked(masker):
    headers = "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n"
    assert [found.certain for found in masker.secrets(armoured(headers + "\n".join(KEY_LINES)))] == [True]
    assert noise(30) not in masker.mask(f"use sk-ant-{noise(30)}")


def test_the_middle_of_a_private_key_is_masked(masker):
    assert KEY_LINES[2][2:12] not in masker.mask(f"@@\n {KEY_LINES[1]}\n-{KEY_LINES[2]}\n")


def test_an_encoded_key_is_masked(masker):
    encoded = base64.b64encode(f"key={ANTHROPIC}\n".encode()).decode()
    assert encoded[20:60] not in masker.mask(f'data: "{encoded}"')


def test_masking_is_repeatable(masker, tmp_path):
    text = f"{ANTHROPIC}\npassword = '{WEAK}' # was {WEAK}\n"
    masked = masker.mask(text)
    assert masked == masker.mask(text) == Masker(tmp_path).mask(text) == masker.mask(masked)
    assert WEAK not in masked


def test_keys_in_the_environment_are_masked_in_records(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", noise(20))
    monkeypatch.setenv("OTHER_TOKEN", "true")
    vote = Vote(role="true", conditions=[noise(20)], problem=Problem(kind="auth", cause=f"bad {noise(20)}"))
    masked = Masker(tmp_path).mask_record(vote)
    assert noise(20) not in masked.model_dump_json()
    assert (masked.role, masked.problem.kind, vote.conditions) == ("true", "auth", [noise(20)])
