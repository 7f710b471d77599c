"""The `harnessctl advisor` commands that prepare and check material. None calls a model."""

from dataclasses import asdict
from pathlib import Path

import click

from harnessctl.cli.advisor import open_store
from harnessctl.cli.output import Output, reporting, table
from harnessctl.personas.captions import clean_captions, read_captions
from harnessctl.personas.importing import read_persona
from harnessctl.personas.quality import check_quality
from harnessctl.personas.research import ResearchSummary, summarise_research
from harnessctl.personas.store import PersonaFolder
from harnessctl.personas.subtitles import download_captions
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.writing import write_atomic

_CONTRADICTIONS_SHOWN = 5


@click.command("download-subtitles")
@click.argument("url")
@click.option(
    "--output-dir", default=".", type=click.Path(file_okay=False, path_type=Path), help="Default: here."
)
@reporting
def download_subtitles(output: Output, url: str, output_dir: Path) -> None:
    """Download a video's captions: manual Chinese, else manual English, else automatic. Exits 1 if none."""
    track, path = download_captions(url, output_dir)
    kind = "automatic" if track.automatic else "manual"
    output.emit(
        {**track._asdict(), "path": str(path)}, f"Saved the {kind} {track.language} captions as {path}"
    )


@click.command("clean-transcript")
@click.argument("source", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--output",
    "-o",
    "target",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Default: <name>_transcript.txt beside FILE; - prints it.",
)
@reporting
def clean_transcript(output: Output, source: Path, target: Path | None) -> None:
    """Turn SRT or WebVTT captions into a transcript, keeping every word and the speakers."""
    transcript = clean_captions(read_captions(source), str(source))
    target = target or source.with_name(f"{source.stem}_transcript.txt")
    if str(target) in ("-", "/dev/stdout"):
        output.emit({"transcript": transcript}, transcript.rstrip())
        return
    if target.exists() and (target.samefile(source) or not target.is_file()):
        raise HarnessError("The transcript cannot replace this file", "Choose another --output.", str(target))
    write_atomic(target, transcript)
    output.emit({"transcript": transcript, "path": str(target)}, f"Wrote {target}")


@click.command("merge-research")
@click.argument("name", metavar="DIR_OR_ADVISOR")
@reporting
def merge_research(output: Output, name: str) -> None:
    """Summarise what an advisor's research covers and lacks. Writes nothing."""
    path = _existing(name)
    if path is None:
        persona = open_store().find_loosely(name)
        path = PersonaFolder(find_workspace(required=False), user=persona.per_user).folder(persona.slug)
    summary = summarise_research(path if path.is_dir() else path.parent)
    output.emit(asdict(summary), _research_text(summary))


@click.command("quality-check")
@click.argument("name", metavar="PATH_OR_ADVISOR")
@reporting
def quality_check(output: Output, name: str) -> ExitCode:
    """Check that a persona has the parts that it needs. Exits 1 if any check fails."""
    path = _existing(name)
    results = check_quality(read_persona(path) if path else open_store().find_loosely(name))
    statuses = [result.status for result in results]
    passed = "fail" not in statuses
    rows = [(result.name, result.status, result.detail) for result in results]
    totals = ", ".join(f"{statuses.count(status)} {status}" for status in ("pass", "fail", "unknown"))
    output.emit(
        {"passed": passed, "checks": [asdict(result) for result in results]},
        f"{table(['Check', 'Result', 'Detail'], rows)}\n\n{totals}.",
    )
    return ExitCode.PASSED if passed else ExitCode.BLOCKED


def _existing(name: str) -> Path | None:
    """None if this can only be an advisor's name."""
    path = Path(name)
    if name and path.exists():
        return path
    if "/" in name or path.suffix.lower() == ".md":
        raise HarnessError("There is no such file or folder", "Check the path.", name)
    return None


def _research_text(summary: ResearchSummary) -> str:
    rows = [(file.name, file.sources, "; ".join(file.findings)) for file in summary.files]
    share = "unknown" if summary.primary_share is None else f"{summary.primary_share:.0%} of tagged lines"
    return "\n".join(
        [
            table(["File", "Sources", "Begins with"], rows),
            "",
            f"Distinct sources: {summary.sources}",
            f"Primary: {share}",
            f"Lines that mention a contradiction: {len(summary.contradictions)}",
            *(f"  - {line}" for line in summary.contradictions[:_CONTRADICTIONS_SHOWN]),
            *(f"Warning: {warning}" for warning in summary.warnings),
        ]
    )
