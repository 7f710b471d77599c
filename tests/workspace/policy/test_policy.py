import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.records.models import DEFAULT_MODEL
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.root import workspace_at
from harnessctl.workspace.setup import initialise
from harnessctl.workspace.writing import write_atomic

POLICY = """\
engine = "openai"
model = "top"
effort = "low"
[seats.security-reviewer]
engine = "anthropic"
model = "own"
[councils.plan_council]
add = ["project-reviewer"]
[[risk]]
level = "high"
lines = 500
"""


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        write_atomic(tmp_path / ".harness/policy.toml", text)
        return load_policy(workspace_at(tmp_path))

    return from_text


def test_no_policy_means_the_defaults(tmp_path):
    choice = load_policy(workspace_at(tmp_path)).choice()
    assert (choice.engine, choice.model) == ("anthropic", DEFAULT_MODEL)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + POLICY.replace("\n", "\r\n"),
        POLICY.replace("openai", "OpenAI").replace("low", "LOW").replace("high", "High"),
        POLICY.replace("plan_council", "Plan"),
        POLICY.replace("reviewer", "Reviewer"),
    ],
)
def test_other_spellings_give_the_same_policy(load, text):
    assert load(text) == load(POLICY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('egnine = "rules"', "did you mean `engine`"),
        ('engine = "rule"', "'rules'"),
        ("engine = rules", "line 1"),
        ('exclude = "vendor"', "write a list"),
        ("max_cost_usd = 1", "belongs under [limits]"),
        ('[limits]\nengine = "rules"', "above the first [table]"),
        ("[limits]\nmax_cost = 1", "did you mean `max_cost_usd`"),
        ("[limits]\nmax_cost_usd = nan", "limits.max_cost_usd"),
        ('[seats.a]\nbreif = "a.md"', "did you mean `brief`"),
        ('[seats.a]\nbrief = "a.md"\ndeliberation = []', "brief and deliberation"),
        ('[seats."../a"]\nbrief = "a.md"', "not a safe file name"),
        ('[seats.a]\nbrief = "../a.md"', "without `..`"),
        ('[seats.a]\nbrief = "./specs/a.md"', "bookkeeping"),
        ("[seats.a]\ncommand = []", "seats.a.command"),
        ('[seats.secuirty-reviewer]\nmodel = "m"', "did you mean `security-reviewer`"),
        ('[councils.plan]\nadd = ["nobody"]', "[seats.nobody] needs one of"),
        ("[councils.plna]", "'plan_council'"),
        ("[councils.plan]\n[councils.plan_council]", "two tables"),
        ('[[risk]]\nlevel = "high"', "needs `paths` or `lines`"),
        ("[risk]\nlines = 5", "[[risk]]"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(HarnessError) as refusal:
        load(text)
    assert refusal.value.path == ".harness/policy.toml"
    assert message in refusal.value.cause


def test_precedence(load, monkeypatch):
    policy = load(POLICY)
    assert policy.choice().model == "top"
    monkeypatch.setenv("HARNESS_MODEL", "variable")
    assert policy.choice().model == "variable"
    assert policy.choice(model="flag").model == "flag"
    own = policy.choice(policy.seats["security-reviewer"], engine="command", model="flag")
    assert (own.engine, own.model, own.effort) == ("anthropic", "own", "low")


def test_asking_for_rules_silences_every_seat(load, monkeypatch):
    policy = load(POLICY)
    seat = policy.seats["security-reviewer"]
    assert policy.choice(seat, engine="rules").engine == "rules"
    monkeypatch.setenv("HARNESS_ENGINE", "Rules")
    assert policy.choice(seat).engine == "rules"
    assert policy.choice(engine="openai").engine == "openai"


def test_an_unknown_engine_variable_is_named(monkeypatch):
    monkeypatch.setenv("HARNESS_ENGINE", "gpt")
    with pytest.raises(HarnessError, match="HARNESS_ENGINE"):
        Policy().choice()


def test_the_template_changes_nothing_until_it_is_uncommented(tmp_path, load):
    initialise(workspace_at(tmp_path))
    template = (tmp_path / ".harness/policy.toml").read_text()
    assert load(template) == Policy()
    assert load(template.replace("\n# ", "\n")).councils["acceptance_council"].add == ("accessibility",)
