"""Finding the line of a string in a JSON file."""

import json
import re
from collections import defaultdict

from harnessctl.specs.plan import At
from harnessctl.specs.sources import source_text
from harnessctl.workspace.files import Files

_STRING = re.compile(r'"(?>(?:[^"\\\n]++|\\.)*)"')


class JsonPlaces:
    """For a file that has already been parsed, so that every string in it is well formed."""

    def __init__(self, files: Files, path: str) -> None:
        self.path = path
        self._lines: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(source_text(files, path).split("\n"), 1):
            for string in _STRING.findall(line):
                self._lines[json.loads(string)].append(number)

    def at(self, value: str, *, last: bool = False) -> At:
        lines = self._lines.get(value)
        quote = json.dumps(value, ensure_ascii=False)[1:-1]
        return {"path": self.path, "line": lines[-1 if last else 0] if lines else None, "quote": quote}
