"""What a pull request remembers between jobs, packed small enough to hide in its summary comment."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from harnessctl.councils.ledger import HISTORY, LAST_RUN
from harnessctl.records.base import Record, fingerprint
from harnessctl.records.history import History
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.files import parse_record
from harnessctl.workspace.waivers import WAIVERS_FILE, Waivers
from harnessctl.workspace.writing import write_record

PACKED_LIMIT = 40_000
_UNPACKED_LIMIT = 20_000_000

# `<epic or review>/<council type>`. It becomes a path, so it has one slash and no leading dot.
Key = Annotated[str, StringConstraints(pattern=r"^[^./\\\x00][^/\\\x00]*/[a-z]+_council$")]


class Pardon(Record):
    """A `/harness override`. Each job applies it afresh, since a fork's job can read but not write."""

    by: str
    reason: str
    content: str = Field(description="The identity of the change that the person saw.")
    covers: dict[Key, str] = Field(default_factory=dict, description="Per council, the work that it passes.")


class Memory(Record):
    schema_version: Literal[1] = 1
    head: str | None = None
    since: str = Field("", description="When a summary of `head` was first shown.")
    histories: dict[Key, History] = Field(default_factory=dict)
    verdicts: dict[Key, Verdict] = Field(default_factory=dict, description="Finished reviews of `head`.")
    last_runs: dict[Key, str] = Field(default_factory=dict, description="Hashes that vouch for the cache.")
    overflowed: bool = Field(False, description="Open findings had to be left out.")
    # Only commands write the rest.
    waivers: Waivers = Field(default_factory=Waivers)
    pardon: Pardon | None = None
    commands: dict[int, str] = Field(default_factory=dict, description="Who said what, by comment id.")

    def restore(self, folder: Path) -> None:
        """Makes the councils' private folder say this and nothing else, whatever a cache put there."""
        vouched = {_file(folder, LAST_RUN, key): digest for key, digest in self.last_runs.items()}
        for path in folder.rglob("*.json"):
            if vouched.get(path) != _hash(path):
                path.unlink()
        for key, history in self.histories.items():
            write_record(_file(folder, HISTORY, key), history)
        write_record(folder / WAIVERS_FILE, self.waivers)

    def collect(self, folder: Path) -> None:
        """Takes in what the councils have written since `restore`."""
        self.histories = {
            key: parse_record(path.read_bytes(), History, str(path)) for key, path in _files(folder, HISTORY)
        }
        self.last_runs |= {key: _hash(path) for key, path in _files(folder, LAST_RUN)}
        self.waivers = parse_record((folder / WAIVERS_FILE).read_bytes(), Waivers, WAIVERS_FILE)


def pack(memory: Memory, place: str) -> str:
    """At most `PACKED_LIMIT` characters. The checksum ties it to `place`, one job of one pull request."""
    for smaller in _shrinking(memory.model_copy(deep=True)):
        data = smaller.model_dump_json(exclude_defaults=True).encode()
        text = base64.b64encode(zlib.compress(data, 9)).decode()
        packed = f"{fingerprint(place, text)[:16]}:{text}"
        if len(packed) <= PACKED_LIMIT:
            break
    return packed


def unpack(packed: str, place: str) -> Memory | None:
    """None if it is damaged, from elsewhere, or of a later version."""
    checksum, _, text = packed.partition(":")
    if checksum != fingerprint(place, text)[:16]:
        return None
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), _UNPACKED_LIMIT)
        return Memory.model_validate_json(data)
    except (ValueError, zlib.error):
        return None


def _shrinking(memory: Memory) -> Iterator[Memory]:
    """Gives up first what only saves work, and an open finding last and never quietly."""
    yield memory
    histories = memory.histories.values()
    for history in histories:
        history.snapshots = {}
    yield memory
    for verdict in memory.verdicts.values():
        verdict.files, verdict.evidence, verdict.criteria, verdict.fixed_findings = [], [], [], []
        verdict.notices.append("Restored from the summary comment, without its list of files.")
    yield memory
    for history in histories:
        history.findings = [entry for entry in history.findings if entry.open or entry.finding.waived]
    memory.verdicts = {key: verdict for key, verdict in memory.verdicts.items() if verdict.passed}
    yield memory
    for finding in (entry.finding for history in histories for entry in history.findings):
        finding.excerpt, finding.recommendation, finding.other_claims = "", "", []
        finding.explanation = finding.explanation[:200]
    memory.verdicts = {}
    yield memory
    memory.overflowed = True
    while any(history.findings for history in histories):
        for history in histories:
            history.findings = history.findings[: len(history.findings) * 3 // 4]
        yield memory
    yield Memory(head=memory.head, since=memory.since, overflowed=True)


def _file(folder: Path, name: str, key: str) -> Path:
    subject, council_type = key.split("/")
    return folder / subject / name.format(council_type)


def _files(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    start, end = name.split("{}")
    for path in sorted(folder.glob(f"*/{start}*{end}")):
        yield f"{path.parent.name}/{path.name.removeprefix(start).removesuffix(end)}", path


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
