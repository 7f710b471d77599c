"""Telling the gate's own bookkeeping from the work that it judges."""

_FOLDERS = {"epics", "features", "specs", "tasks", "decisions", "logs", "memory", "metrics", "waivers"}
_FILES = {"config.json", "waivers.json", "advisors.md", ".gitignore"}
_DATA_SUFFIXES = (".json", ".jsonl", ".md", ".yaml", ".log", ".txt")


def is_harness_data(path: str) -> bool:
    """False for policy, rules, briefs, personas and anything that could be a program."""
    below = f"/{path}".partition("/.harness/")[2]
    folder, _, name = below.partition("/")
    return below in _FILES or (folder in _FOLDERS and name.endswith(_DATA_SUFFIXES))
