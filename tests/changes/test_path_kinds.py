import pytest

from harnessctl.changes.path_kinds import is_test


@pytest.mark.parametrize(
    "path",
    [
        "tests/a.py",
        "src/test_a.py",
        "a_test.go",
        "a.spec.ts",
        "CartIT.java",
        "CartSpec.groovy",
        "fixtures/a.json",
    ],
)
def test_tests_are_known_by_folder_or_name(path):
    assert is_test(path)


@pytest.mark.parametrize(
    "path",
    [
        "src/latest.py",
        "contest/a.py",
        "api-spec.yaml",
        "deploy/test_cluster.env",
        "specs/linked.py",
        "snapshot/save.go",
    ],
)
def test_a_likeness_in_the_name_is_not_enough(path):
    assert not is_test(path)
