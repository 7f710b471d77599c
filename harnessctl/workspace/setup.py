"""Creating the `.harness/` folder, and the one setting that is read from `config.json`."""

from typing import Literal

from harnessctl.records.base import Record
from harnessctl.records.councils import RiskLevel
from harnessctl.records.models import ENGINES
from harnessctl.workspace.files import read_record
from harnessctl.workspace.names import AnyCaseRisk
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import STAGE_HARNESS_VERSION
from harnessctl.workspace.writing import write_atomic

_MODEL_ENGINES = ", ".join(f'"{name}"' for name in ENGINES if name != "rules")
_POLICY_TEMPLATE = f"""\
## The standard that work in this repository is held to. Every key is optional, and an unknown
## key is an error. To use a line, remove its "# ". All keys are in harnessctl's docs/reference/policy.md.

## Who reviews: {_MODEL_ENGINES},
## or "rules" for the checks alone, with no key.
# engine = "anthropic"

## Files that no model needs to read.
# exclude = ["vendor/**"]

## Stop before one run spends more than this many dollars. The default is 10.
# [limits]
# max_cost_usd = 5.0

## Seat the high-risk reviewers when a change touches these paths.
# [[risk]]
# level = "high"
# paths = ["auth/**", "migrations/**"]

## Add a seat of your own, described by a Markdown file in this folder.
# [seats.accessibility]
# brief = "briefs/accessibility.md"
# [councils.acceptance]
# add = ["accessibility"]
"""
_IGNORED = """\
# Verdicts, votes and reports are views of the ledger, which harnessctl keeps outside the work tree.
/features/*/councils/
/reports/
"""


class Config(Record):
    """`config.json`, which stage-harness needs in order to open the folder."""

    schema_version: Literal[1] = 1
    version: str = STAGE_HARNESS_VERSION
    risk_level: AnyCaseRisk = "medium"
    interrupt_budget: int = 2
    auto_advance: bool = False
    council_required: bool = True


def initialise(workspace: Workspace) -> list[str]:
    """Creates whatever is missing, and returns the files that it wrote."""
    config = Config().model_dump_json(indent=2) + "\n"
    contents = {"policy.toml": _POLICY_TEMPLATE, "config.json": config, ".gitignore": _IGNORED}
    created = []
    with workspace.lock("init"):
        for name, content in contents.items():
            path = workspace.path(name)
            if workspace.files.read(path) is None:
                write_atomic(workspace.disk(path), content)
                created.append(path)
        for folder in ("epics", "features", "specs", "tasks"):
            workspace.disk(workspace.path(folder)).mkdir(exist_ok=True)
    return created


def default_risk(workspace: Workspace) -> RiskLevel:
    return (read_record(workspace.files, workspace.path("config.json"), Config) or Config()).risk_level


def ignore_views(workspace: Workspace) -> None:
    """For a folder that `init` did not make, so that `git add` stages no verdict or vote."""
    path = workspace.path(".gitignore")
    if workspace.files.read(path) is None:
        write_atomic(workspace.disk(path), _IGNORED)
