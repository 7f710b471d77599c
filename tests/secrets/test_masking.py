import base64
import random
import re
import shlex
import string

import pytest

from harnessctl.records.votes import Problem, Vote
from harnessctl.secrets.masking import Masker
from harnessctl.secrets.values import MASK
from tests.support.secrets import noise

ANTHROPIC = "sk-ant-" + f"api03-{noise(93)}AA"
AWS = "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")
STRIPE = "sk_" + "live_" + noise(24)
GOOGLE = "AI" + "zaSy" + noise(33)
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
        "<db><adminPassword>%s</adminPassword></db>",
        '<add key="SmtpPassword" value="%s" />',
        "<key>Password</key>\n<string>%s</string>",
        "- name: SMTP_PASSWORD\n  value: %s",
        '{"name": "API_TOKEN", "value": "%s"}',
        '+  "value": "%s",\n+  "key": "db_password"',
        '<add value="%s" key="SmtpPassword" />',
        "define('SMTP_PASSWORD', '%s');",
        '"Host=db;Pwd=%s;Pooling=true"',
        "jdbc:postgresql://db/x?password=%s&ssl=true",
        'config("SMTP_PASSWORD", default="%s")',
        'process.env.SMTP_PASSWORD || "%s"',
        "ENV.fetch('SMTP_PASSWORD', '%s')",
        "${SMTP_PASSWORD:-%s}",
        'builder.password("%s")',
        'HTTPBasicAuth("me", "%s")',
        "mysqldump -h db -p%s shop",
        "sshpass -p '%s' ssh db",
        "redis-cli -a %s ping",
        "curl -s --user me:%s localhost",
        "helm registry login --password %s host",
        "deploy --api-key=%s --yes",
        "PGPASSWORD=%s pg_dump shop",
        "ENV SMTP_PASSWORD %s",
        "ALTER USER app IDENTIFIED BY '%s';",
        "masterauth %s",
        "ConvertTo-SecureString -String '%s'",
        'SMTP_PASSWORD_PROD = "%s"',
        'const dbPass = "%s"',
        'password <- "%s"',
        "The admin password is `%s`.",
        'variable "db_password" {\n  default = "%s"\n}',
        "password: >-\n  %s",
        'getConnection(url, "root", "%s");',
        'sql.Open("mysql", "root:%s@tcp(db)/shop")',
        'DB_PW = "%s"',
        'psk="%s"',
        "密码：%s",
        'password: SecretStr = SecretStr("%s")',
        'password = (\n    "%s"\n)',
        'var password string = "%s"',
        'password: {{ .Values.db | default "%s" }}',
        "db: {user: app, password: %s, port: 1}",
        'variable "db_password" {\n  type = string\n  default = "%s"\n}',
        '{"Name": "DB_PASSWORD", "Type": "String", "Value": "%s"}',
        "| Password | %s | staging |",
        "Rotate the password to %s for staging",
        "echo '%s' | docker login -u me --password-stdin",
        'echo "root:%s" | chpasswd',
        "sqlplus app/%s@orders",
    ],
)
def test_a_bare_password_is_masked_but_not_certain(masker, line):
    assert [(found.value, found.certain) for found in masker.secrets(line % WEAK)] == [(WEAK, False)]
    assert masker.mask(line % WEAK) == line % masker.mask_known(WEAK) != line % WEAK


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.yml", "password: %s"),
        ("a.properties", "db.password=%s"),
        ("A.java", 'source.setPassword("%s");'),
        ("a.sql", "CREATE ROLE app PASSWORD '%s';"),
        ("a.sh", "mysql -p%s"),
        ("a.py", 'password = "%s"'),
    ],
)
def test_a_plain_word_is_masked_where_it_can_only_be_a_password(masker, path, line):
    assert "monkey" not in masker.mask(line % "monkey", path)


@pytest.mark.parametrize(
    "line",
    [
        "Authorization: Bearer %s",
        "secret_key_base: %s",
        "export MAPS_KEY=%s",
        "Cookie: %s",
        'jwt.sign(claims, "%s")',
    ],
)
@pytest.mark.parametrize("value", [noise(24), noise(32, "0123456789abcdef"), noise(30) + "+/=="])
def test_a_generated_value_needs_only_a_hint(masker, line, value):
    assert masker.mask(line % value) == line % masker.mask(value) != line % value


@pytest.mark.parametrize(
    "line", ["SECRET_KEY = 'a(%s)%%(x{}'", "postgres://app:a@%s@db", "https://%s@host/a.git"]
)
def test_symbols_in_a_secret_do_not_hide_it(masker, line):
    value = noise(40, string.ascii_lowercase + string.digits)
    assert value not in masker.mask(line % value)


def test_a_random_word_is_masked_under_any_name_but_not_reported(masker):
    text = f'connect(host, "{noise(32)}")'
    assert noise(32) not in masker.mask(text) and masker.secrets(text) == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["env", "PGPASSWORD=«two words»", "psql"],
        ["deploy", "--token", "«abc»", "--password=«it's»", "tests/"],
        ["sh", "-c", "mysql -p«swordfish» shop"],
        ["client", f"-p«{noise(12)}A1»", "-p8080:80", "-print0"],
    ],
)
def test_a_command_line_keeps_all_but_its_secrets(masker, arguments):
    masked = shlex.split(masker.mask_command([re.sub("[«»]", "", word) for word in arguments]))
    assert [MASK.sub("*", word) for word in masked] == [re.sub("«.*»", "*", word) for word in arguments]


@pytest.mark.parametrize(
    "code",
    [
        'api_key = "YOUR_API_KEY"',
        "Authorization: Bearer YOUR_API_TOKEN",
        "DB_PASSWORD=<password>",
        "forward_auth localhost:9000",
        '"pbkdf2-password": "1.2.1"',
        'password = "$(read_password)"',
        "https://user:password@host/",
        'fields = ["password", "email"]',
        'form.get("password", "")',
        "connect(user=user, password=password)",
        "DB_PASSWORD=read_password()",
        "existingSecret: 'postgres-credentials'",
        'cache_key = "2020-07-30T15:24:28Z"',
        "uses: actions/auth@" + noise(40, "0123456789abcdef"),
        f"assets/keys/{noise(24)}.js",
        'kind = "X509CertificateV3Extension"',
        "password = get_password()",
        "password = password2",
        "token = decode(raw) as uint128",
        "secret := Key{Kind: Key25519}",
        "ERROR_BAD_PASSWORD Handle = 0x803100B8",
        'secret_list = fmt.Sprintf("%s?per_page=100", path)',
        'def test_password():\n    user = "alice2024"',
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


def test_a_word_that_is_only_near_a_name_is_masked_only_there(masker):
    masked = masker.mask('hash_password(text, method="argon2id")\nimport argon2id\n')
    assert masked.endswith(']")\nimport argon2id\n')


def test_a_password_that_is_a_word_is_masked_only_where_it_is_assigned(masker):
    masked = masker.mask("pass" + 'word = "postgres"\nimport postgres\n')
    assert masked.count("postgres") == 1


@pytest.mark.parametrize("key", ["AKIA" + "IOSFODNN7EXAMPLE", "sk_" + "live_" + "x" * 24, "ghp_" + "0" * 36])
def test_examples_are_not_reported(masker, key):
    assert masker.secrets(f'key = "{key}"') == []


@pytest.mark.parametrize(
    ("path", "text", "is_leak"),
    [
        ("app.ts", f'{{apiKey: "{GOOGLE}", authDomain: "shop.example.org"}}', False),
        ("ios/GoogleService-Info.plist", f"<key>API_KEY</key><string>{GOOGLE}</string>", False),
        (".env", f"VITE_API_KEY={GOOGLE}\nNEXT_PUBLIC_CHAT_TOKEN={noise(24)}", False),
        (".env", f"STRIPE_API_KEY=pk_live_{noise(24)}", False),
        ("app.ts", f'analytics.init("phc_{noise(43)}")', False),
        ("server.py", f'client = genai.Client(api_key="{GOOGLE}")', True),
        (".env", f"NEXT_PUBLIC_STRIPE_KEY={STRIPE}", True),
        (".env", f"VITE_PORT=80\nCHAT_TOKEN={noise(24)}", True),
    ],
)
def test_keys_that_are_public_by_design_are_not_reported(masker, path, text, is_leak):
    assert [found.certain for found in masker.secrets(text, path)] == [True] * is_leak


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


@pytest.mark.parametrize("key", [f"key={ANTHROPIC}\n", armoured("\n".join(["", *KEY_LINES, ""]))])
def test_an_encoded_key_is_masked(masker, key):
    encoded = base64.b64encode(key.encode()).decode()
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


def test_a_record_is_scanned_and_keeps_its_ids(masker):
    ids = {"check": "secret", "digest": noise(64, "0123456789abcdef"), "path": f"keys/{noise(24)}.json"}
    masked = masker.mask_record({"reasons": [f"It is {STRIPE}."], **ids})
    assert STRIPE not in str(masked) and ids.items() < masked.items()


@pytest.mark.parametrize("count", [1, 400])
def test_what_was_found_once_is_masked_everywhere(masker, count):
    values = [f"{WEAK}{number}z" for number in range(count)]
    masker.mask("".join(f'password = "{value}"\n' for value in values))
    assert MASK.sub("*", masker.mask(f"a/{values[-1]}/{WEAK}")) == f"a/*/{WEAK}"
