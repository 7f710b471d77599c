"""Where this copy of harnessctl came from, so that a pipeline can install the same one."""

import json
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from harnessctl.forges.pipelines import Origin, located
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.repository import repository_at
from harnessctl.workspace.names import COMMIT_ID


def named_origin(source: str) -> Origin:
    address, _, commit = source.rpartition("@")
    if origin := _origin(address, commit):
        return origin
    remedy = "Give it as https://HOST/OWNER/harnessctl@COMMIT, with the commit's whole id."
    raise HarnessError("--source does not name a repository and a commit", remedy)


def installed_origin() -> Origin | None:
    """pip records a git address, or the folder of a checkout."""
    record = json.loads(distribution("harnessctl").read_text("direct_url.json") or "{}")
    if "vcs_info" in record:
        return _origin(record["url"], record["vcs_info"]["commit_id"])
    folder = Path(url2pathname(urlsplit(record["url"]).path)) if "dir_info" in record else None
    return checkout_origin(folder or Path(__file__).parents[2])


def checkout_origin(folder: Path) -> Origin | None:
    if (folder / ".git").exists():
        with suppress(HarnessError):
            repository = repository_at(folder)
            # A runner cannot fetch a commit that was never pushed.
            if repository.run("for-each-ref", "--contains=HEAD", "--count=1", "refs/remotes/origin"):
                return _origin(repository.config("remote.origin.url") or "", repository.head or "")
    return None


def _origin(address: str, commit: str) -> Origin | None:
    place = located(address)
    return Origin(*place, commit) if place and COMMIT_ID.fullmatch(commit) else None
