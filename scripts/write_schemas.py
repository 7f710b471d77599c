"""Regenerates `schemas/` from the pydantic models: `.envs/dev/bin/python scripts/write_schemas.py`."""

import json
from pathlib import Path

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from harnessctl.records.decisions import Decision
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Vote
from harnessctl.workspace.epics import Epic
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.receipts import Receipt
from harnessctl.workspace.setup import Config
from harnessctl.workspace.state import State
from harnessctl.workspace.tasks import Task
from harnessctl.workspace.waivers import Waivers

FOLDER = Path(__file__).resolve().parent.parent / "schemas"
MODELS: tuple[type[BaseModel], ...] = (
    Config,
    Decision,
    Epic,
    Policy,
    Receipt,
    State,
    Task,
    Verdict,
    Vote,
    Waivers,
)


def schema_files() -> dict[str, str]:
    """The text of each schema, by file name."""
    files = {}
    for model in MODELS:
        schema = {"$schema": GenerateJsonSchema.schema_dialect, **model.model_json_schema()}
        files[f"{model.__name__.lower()}.schema.json"] = json.dumps(schema, indent=2) + "\n"
    return files


if __name__ == "__main__":
    for name, text in schema_files().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
