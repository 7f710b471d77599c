"""Calling the hooks as an agent and git do."""

import json
import re

FORBIDDEN = re.compile(r"waive|overrid|\bspec\b", re.IGNORECASE)


def stop(project, env=None, **sent):
    result = project.run("hook", "stop", input=json.dumps({"cwd": str(project.root)} | sent), env=env)
    assert result.code == 0
    assert not FORBIDDEN.search(result.out)
    return result.json if result.out else None


def pre_push(project, branch="totals"):
    line = f"{branch} {project.git('rev-parse', branch)} refs/heads/{branch} 0\n"
    return project.run("hook", "pre-push", input=line).code
