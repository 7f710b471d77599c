import json

import pytest

from harnessctl.records.markdown import MAX_NESTED_LISTS
from harnessctl.workspace.files import MAX_NESTING
from tests.support.project import SOUND_SPEC


@pytest.mark.parametrize(("depth", "code"), [(MAX_NESTING, 0), (MAX_NESTING + 1, 2), (600, 2), (100_000, 2)])
def test_a_deep_record_is_refused(project, depth, code):
    epic = project.sound_epic()
    path = f".harness/features/{epic}/state.json"
    lists = "[" * (depth - 1) + "]" * (depth - 1)
    project.write(path, f'{json.dumps(project.read_json(path))[:-1]}, "extra": {lists}}}')
    result = project.run("state", "set-risk", epic, "high")
    assert (result.code, path in result.err) == (code, bool(code))


def test_a_deep_toml_key_is_refused_in_policy_and_left_unchecked_in_a_change(project):
    key = ".".join("a" * 200_000)
    project.write("deep.toml", f"{key} = 1\n")
    project.git("add", "deep.toml")
    assert project.run("review", "--staged", "--engine", "rules").code == 0
    project.write(".harness/policy.toml", f"{key} = 1\n")
    result = project.run("review", "--staged", "--engine", "rules")
    assert (result.code, "nested past the limit" in result.err) == (2, True)


@pytest.mark.parametrize(("depth", "code"), [(MAX_NESTED_LISTS, 0), (MAX_NESTED_LISTS + 1, 2)])
def test_deep_lists_cannot_hide_the_rest_of_a_spec(project, depth, code):
    epic = project.sound_epic()
    lists = "".join(f"{'  ' * level}- Detail\n" for level in range(depth))
    project.write(f".harness/specs/{epic}.md", SOUND_SPEC.replace("## Acceptance", f"{lists}\n## Acceptance"))
    result = project.run("council", "light", epic, "--engine", "rules")
    assert (result.code, "nested past the limit" in result.err) == (code, bool(code))
