"""The CI run that this process is part of, if any."""

import os


def in_ci() -> bool:
    values = (os.environ.get(name, "") for name in ("CI", "GITHUB_ACTIONS", "GITLAB_CI"))
    return any(value.strip().lower() not in ("", "0", "false", "no") for value in values)


def pipeline_id() -> str | None:
    for forge, variable in (("github", "GITHUB_RUN_ID"), ("gitlab", "CI_PIPELINE_ID")):
        if run := os.environ.get(variable):
            return f"{forge}:{run}"
    return None
