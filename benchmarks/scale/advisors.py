"""The `advisor` commands, with many personas and with much material."""

import json
import re

from benchmarks.bench import Bench
from benchmarks.measuring import require
from benchmarks.scale.rows import each
from harnessctl.personas.research import DIMENSIONS
from tests.support.advisors import MAINTAINER, keep
from tests.support.debating import is_look_up
from tests.support.distilling import NOTES, SAID, claim, note, script
from tests.support.project import Project

_SAYING = re.compile(r"Batch \d+ waits until its owner has signed the way back")


def personas(folder, server, count):
    bench = _empty(folder, server)
    project = bench.project
    for number in range(count):
        text = MAINTAINER.replace("The Maintainer", f"Maintainer {number}")
        keep(project, text.replace("keeper, 维护者", f"keeper{number}"), f"maintainer-{number}")
    server.respond = lambda seen: {} if is_look_up(seen) else "Ask how it is undone."
    yield from each(bench, "advisor list", "advisor show keeper7", "advisor ask keeper7 Why?", "validate")
    described = {"kind": "person", "lens": "Undoing.", "fit": "Outages.", "limits": "Slow."}
    candidates = [{"name": name, **described} for name in ("keeper7", "Maintainer 8", "The Operator")]
    server.respond = script(candidates={"question": "", "candidates": candidates})
    project.write("newcomer.md", MAINTAINER.replace("keeper, 维护者", "newcomer"))
    project.write("reviews.md", NOTES)
    yield from each(
        bench,
        "advisor suggest Outages",
        "advisor quality-check keeper7",
        "advisor import newcomer.md",
        "advisor distill Reviewer --source reviews.md --yes",
        "advisor remove keeper7",
    )


def sources(folder, server, count):
    bench = _empty(folder, server)
    bench.project.write("reviews/first.md", NOTES)
    _write_reviews(bench.project, range(count))
    revision = {"summary": "Batches", "bearings": [], "new_models": [], "latest": [claim(_saying(count))]}
    server.respond = script(notes=_notes, latest=revision)
    yield from each(bench, "advisor distill Maintainer --source reviews --yes")
    _write_reviews(bench.project, range(count, 2 * count))
    run = bench.run("advisor", "update", "keeper", "--source", "reviews", "--yes", "--json")
    require(json.loads(run.out)["version"], "the advisor was not updated")
    yield "`advisor update`, with as many again", run
    yield from each(bench, "advisor merge-research keeper", "advisor remove keeper")


def research(folder, server, count):
    bench = _empty(folder, server)
    rules = "".join(f"{n + 3}. **Rule {n}**: {_saying(n)}.\n" for n in range(count))
    persona = MAINTAINER.replace("\n## Expression DNA", f"{rules}\n## Expression DNA")
    bench.project.write("incoming/persona.md", persona)
    for name in DIMENSIONS:
        lines = (f"- {_saying(n)} (primary, https://example.com/{name}/{n})\n" for n in range(count))
        bench.project.write(f"incoming/research/{name}", f"# Notes\n\n{''.join(lines)}")
    yield from each(
        bench, "advisor import incoming", "advisor merge-research keeper", "advisor quality-check keeper"
    )


def captions(folder, server, count):
    bench = _empty(folder, server)
    # Each cue repeats the line before it, as automatic captions do.
    cues = (f"{_time(n)} --> {_time(n + 1)}\n{_saying(n)}\n{_saying(n + 1)}\n\n" for n in range(count))
    bench.project.write("talk.vtt", f"WEBVTT\n\n{''.join(cues)}")
    yield from each(bench, "advisor clean-transcript talk.vtt")


def _empty(folder, server):
    project = Project.create(folder)
    project.run("init")
    return Bench(project, server)


def _saying(number):
    return f"Batch {number} waits until its owner has signed the way back"


def _write_reviews(project, numbers):
    for number in numbers:
        talk = (f"Reply {reply} on batch {number} asks for another look at the logs." for reply in range(80))
        project.write(f"reviews/{number}.md", f"{_saying(number)}.\n\n{' '.join(talk)}\n")


def _notes(seen):
    """One for each source that the request shows, so that the notes grow with the material."""
    return {"notes": [note(saying) for saying in (*SAID, *_SAYING.findall(seen.shared))]}


def _time(second):
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}.000"


GROUPS = {
    personas: (20, "personas"),
    sources: (50, "sources of 5 kB"),
    research: (200, "heuristics, and notes in each research file"),
    captions: (3_600, "caption cues"),
}
