"""Runs the fault campaign, which is too slow for the default test run. See docs/development.md."""

import os
from pathlib import Path

import click
import pytest

CAMPAIGNS = sorted(map(str, Path(__file__).resolve().parents[1].glob("tests/faults/*campaign.py")))


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--seed", default=1, show_default=True, help="Decides where each fault is aimed.")
@click.option(
    "--small-disk",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="An empty file system of a few MiB, which is filled. Without it that part is skipped.",
)
@click.argument("pytest_arguments", nargs=-1, type=click.UNPROCESSED)
def main(seed: int, small_disk: str | None, pytest_arguments: tuple[str, ...]) -> None:
    """Kills, starves, races and interrupts harnessctl. Other arguments, such as -k kill, go to pytest."""
    os.environ.update(FAULT_SEED=str(seed), FAULT_DISK=small_disk or "")
    raise SystemExit(pytest.main([*CAMPAIGNS, "--quiet", "--capture=no", "-rsf", *pytest_arguments]))


if __name__ == "__main__":
    main()
