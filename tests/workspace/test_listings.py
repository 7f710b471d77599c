"""Listings are shared and searched, so that a job with many councils does not pay for all files each time."""

import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.names import natural_key
from harnessctl.workspace.tasks import TaskFiles


def test_a_tree_is_listed_once_and_a_moved_ref_is_listed_afresh(project):
    first, second = (Repository(project.root).tree(ref) for ref in ("HEAD", "main"))
    assert first.entries is second.entries
    first.under("").clear()
    assert second.under("") == ["README.md"]
    project.write("shop.py", "")
    project.commit()
    assert Repository(project.root).tree("HEAD").under("") == ["README.md", "shop.py"]


def test_a_folder_has_no_files_of_its_neighbours(project):
    for path in ("shop.py", "shop-old/a", "shop/a", "shop/z/店", "shop0/a"):
        project.write(path, "")
    tree = Repository(project.root).tree(project.commit())
    assert (tree.under("shop"), tree.under("sho")) == (["shop/a", "shop/z/店"], [])


def test_finding_one_epic_and_its_tasks_sorts_no_others(project, monkeypatch):
    for number in range(1, 21):
        project.write(f".harness/epics/sh-{number}-totals.json", "{}")
        project.write(f".harness/tasks/sh-{number}-totals.2.json", "{}")
    for name in ("sh-1-totals.10.json", "sh-1.3.json", "sh-1-totals.4.bak", "sh-1-totals.old/5.json"):
        project.write(f".harness/tasks/{name}", "{}")
    ordered = []
    monkeypatch.setattr(
        "harnessctl.workspace.epics.natural_key", lambda name: ordered.append(name) or natural_key(name)
    )
    paths = TaskFiles(project.workspace).of(resolve_epic(project.workspace, "sh-1-totals"))
    names = ["sh-1-totals.2", "sh-1-totals.10", "sh-1.3"]
    assert paths == [f".harness/tasks/{name}.json" for name in names]
    assert set(ordered) == {"sh-1-totals", *names}


@pytest.mark.parametrize("name", ["old/sh-1", ".hidden"])
def test_only_a_file_in_the_epics_folder_itself_is_an_epic(project, name):
    project.write(f".harness/epics/{name}.json", "{}")
    with pytest.raises(HarnessError, match="no epic"):
        resolve_epic(project.workspace, name)
