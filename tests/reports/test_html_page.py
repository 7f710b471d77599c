import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

from harnessctl.reports.formats import render
from harnessctl.reports.task_graph import MOST_TASKS, task_graph
from harnessctl.reports.trace import TracedTask
from tests.support.verdicts import HOSTILE, finding, judged, saying

BROWSER = shutil.which("chromium")


def markup(page):
    """Each tag with the names of its attributes, less the rows of excerpts."""
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
    parser.feed(page)
    return [item for item in found if item not in [("span", []), ("span", ["class"]), ("i", [])]]


def task(number, *needs, status="pending", title="Work"):
    dependencies = [f"T{need}" for need in needs]
    return TracedTask(id=f"T{number}", title=title, status=status, path="", dependencies=dependencies)


def test_hostile_text_adds_no_markup():
    expected = {(tag, *names) for tag, names in markup(render("html", [saying("plain")]))}
    page = markup(render("html", [saying(text) for text in HOSTILE]))
    assert {(tag, *names) for tag, names in page} == expected
    assert not {"script", "link", "img", "src"} & {word for item in expected for word in item}


@pytest.mark.skipif(not BROWSER, reason="chromium is not installed")
def test_a_browser_runs_nothing_even_without_the_security_policy(tmp_path):
    page = re.sub(r"<meta http-equiv.*", "", render("html", [saying(text) for text in HOSTILE]))
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        BROWSER,
        *flags,
        f"--user-data-dir={tmp_path}",
        "--dump-dom",
        (tmp_path / "page.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=60).stdout
    assert markup(dom.replace("<tbody>", "")) == markup(page)
    assert "<title>OVERRIDDEN" in dom


def test_a_finding_is_marked_in_its_code():
    found = finding(path="a.py", line=8, quote="b()", excerpt="a()\nb()\nc()\n", excerpt_line=7)
    page = render("html", [judged("FAIL", blocking_findings=[found])])
    assert (
        '<span><i>7</i>a()</span><span class="quoted"><i>8</i>b()</span><span><i>9</i>c()</span></pre>'
        in page
    )


def test_tasks_sit_below_what_they_need_and_never_overlap():
    tasks = [task(0), *(task(number, 0) for number in range(1, 9)), task(9, 1, 8, 0)]
    graph = task_graph(tasks)
    rows = {node.task.id: node.y for node in graph.nodes}
    assert len({(node.x, node.y) for node in graph.nodes}) == 10
    assert all(rows[need] < rows[each.id] for each in tasks for need in each.dependencies)
    assert len(graph.edges) == 11


def test_cycles_and_unknown_dependencies_are_drawn():
    graph = task_graph([task(1, 2), task(2, 1), task(3, 3), task(4, 99)])
    assert sorted(node.after for node in graph.nodes) == ["after T1", "after T2", "after T3", "after T99"]


def test_only_the_tasks_of_a_cycle_are_marked():
    graph = task_graph([task(0), task(1, 0, 2), task(2, 1), task(3, 2)])
    assert {node.task.id for node in graph.nodes if node.in_cycle} == {"T1", "T2"}
    assert sum(in_cycle for _, in_cycle in graph.edges) == 2


def test_a_long_chain_shows_its_unfinished_tasks():
    chain = [
        task(number, number - 1, status="done" if number < 1500 else "pending") for number in range(2000)
    ]
    assert [node.task.id for node in task_graph(chain).nodes] == [f"T{1500 + n}" for n in range(MOST_TASKS)]


def test_long_titles_are_wrapped_by_width():
    (node,) = task_graph([task(1, title="退款" * 40)]).nodes
    assert node.title == ["退款" * 7, "退款" * 6 + "退…"]
