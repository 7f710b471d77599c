"""Who or what is distilled, and in which language."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Kind = Literal["person", "topic", "self"]

_CHINESE = re.compile(r"chinese|mandarin|^zh\b|^zh_|中文|汉语|漢語", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    name: str
    language: str
    kind: Kind = "person"
    focus: str = ""

    @property
    def wording(self) -> dict[str, str]:
        """Headings are Chinese or English, the two languages in which personas are parsed."""
        return _wordings()["zh" if _CHINESE.search(self.language) else "en"]


@cache
def _wordings() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
