import pytest

from harnessctl.deliberation.context_files import read_context
from harnessctl.deliberation.material import Excerpt, Material
from harnessctl.secrets.masking import Masker
from tests.support.debating import council, is_look_up, turns
from tests.support.model_script import ToolUse

PAIR = ("--members", "architect+engineer")
WALK = "".join(f"let step_{number} = {number};\n" for number in range(1, 51))


@pytest.fixture
def code(project):
    for path in ("src/walk.rs", "src/main.rs", "docs/a.md", "docs/[id]/b.md", "docs/ignored.md", "docs/.env"):
        project.write(path, WALK.replace("step", path.rpartition("/")[2].partition(".")[0]))
    project.write(".gitignore", "ignored.md\n")
    project.commit()


def test_one_look_up_serves_everyone_and_citations_are_checked(project, model, code):
    project.write("src/untracked.rs", "Never sent.")
    places = [("src/main.rs", 4, 6), ("src/untracked.rs", 1, 9), ("../outside", 1, 1)]
    found = {"passages": [{"path": p, "start_line": first, "end_line": last} for p, first, last in places]}
    quotes = [("walk.rs", "let walk_7 = 7;"), ("src/main.rs", "let main_9 = 9;"), ("src/walk.rs", "made up")]
    citations = [{"claim": "It steps.", "path": path, "line": 1, "quote": quote} for path, quote in quotes]
    answer = council(found=found, citations=citations, rationale="See src/main.rs:5 and src/main.rs:9.")

    def respond(seen):
        searches = is_look_up(seen) and not seen.tool_results
        return ToolUse("search", {"pattern": "main_5 "}) if searches else answer(seen)

    model.respond = respond
    record = project.run("deliberate", "Split walk.rs or untracked.rs?", *PAIR, "--json").json

    assert record["looked_up"] == ["src/walk.rs", "src/main.rs:4-6"]
    assert "src/main.rs:5" in str(model.requests[1].tool_results)
    assert len(model.requests) == 7 and not any("Never sent" in seen.text for seen in model.requests)
    assert all("5\tlet main_5" in seen.shared and not seen.body.get("tools") for seen in turns(model))
    page = (project.root / record["path"]).read_text()
    assert "## Evidence\n\n- [src/walk.rs:7](../../src/walk.rs#L7): It steps.\n\n" in page
    assert "See src/main.rs:5 and src/main.rs:9 (unchecked)." in page

    model.requests.clear()
    flags = ("--ask", "engineer", "And docs/a.md?", "--context", "src/main.rs:20", "--no-look-up", "--json")
    entry = project.run("decision", "follow-up", "split", *flags).json["follow_ups"][0]
    assert entry["files_read"] == ["src/main.rs:20-20", "docs/a.md"]
    assert all(f"let {name} " in model.requests[0].shared for name in ("walk_1", "main_4", "main_20", "a_1"))


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("src/walk.rs:10-40", ["src/walk.rs:10-40"]),
        ("src/walk.rs#L45-L99", ["src/walk.rs:45-50"]),
        ("docs", ["docs/[id]/b.md", "docs/a.md"]),
        ("docs/*.md", ["docs/a.md"]),
        ("docs/[id]/*", ["docs/[id]/b.md"]),
        ("**/*.rs", ["src/main.rs", "src/walk.rs"]),
    ],
)
def test_context_takes_ranges_folders_and_globs(project, code, tmp_path, given, names):
    (tmp_path / "private.md").write_text("Elsewhere")
    (project.root / "docs/link.md").symlink_to(tmp_path / "private.md")
    (project.root / "docs/data.bin").write_bytes(b"\0\1")
    excerpts = read_context(project.workspace, [project.root / given], Masker(tmp_path))
    assert [excerpt.name for excerpt in excerpts] == names


@pytest.mark.parametrize(
    ("prose", "marked"),
    [
        ("src/walk.rs:10-12 and `walk.rs:40`", None),
        ("https://example.com:8080/a, db.internal:5432, 10.0.0.1:80 at 12:30", None),
        ("见src/walk.rs:9。", "见src/walk.rs:9 (unchecked)。"),
        ("walk.rs:39-41 or other.py:3 (unchecked)", "walk.rs:39-41 (unchecked) or other.py:3 (unchecked)"),
    ],
)
def test_a_place_that_was_not_shown_is_marked(prose, marked):
    assert Material([Excerpt.of("src/walk.rs", WALK, 10, 40)]).mark_unchecked(prose) == (marked or prose)
