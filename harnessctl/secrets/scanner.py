"""Vendors' keys, found by Kingfisher's rules. No key is ever tried against its service."""

import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from harnessctl.secrets.values import Span, is_instruction, one_byte_each

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Shapes that tests and documentation are full of.
_UNCERTAIN_RULES = ("generic", "jwt", "curl", "mongodb-connection-string")
# What its vendor tells you to ship to browsers and phones, and names of accounts.
_PUBLIC_RULE = re.compile(
    r"-(?:id|pub-key|pub-api-key|public-key)$|(?:client|mobile)-sdk-key|-browser-|^posthog-project|^mapbox"
    r"|^configcat|^contentful-delivery|^gitlab-feature-flag"
)
_PUNCTUATION = re.compile(rb"[.,)\]}<&](?<=[\w=-]{16}.)(?<!\.(?=\S))")

_loading = threading.Lock()
_scanners: list["Scanner"] = []


def load_scanner(state_dir: Path | None) -> "Scanner":
    """One for the process. Its compiled rules are cached per user or, failing that, in `state_dir`."""
    with _loading:
        if not _scanners:
            from kingfisher_sdk import Rules, Scanner

            has_home = os.access(os.environ.get("XDG_CACHE_HOME") or os.environ.get("HOME", ""), os.W_OK)
            shared = has_home or "KF_RULE_CACHE_DIR" in os.environ
            # With no detection policy the scanner pays no heed to "ignore" comments.
            own_cache = None if shared or state_dir is None else state_dir / "secret-rules"
            _scanners.append(Scanner(Rules(cache_dir=own_cache)))
        return _scanners[0]


def scanner_spans(scanner: "Scanner", text: str, path: str) -> Iterator[Span]:
    from kingfisher_sdk import ScanInput

    data = one_byte_each(text)
    findings = scanner.scan(data)
    # Many rules want a quote or a space after the key, and miss one that ends a sentence or an element.
    if (spaced := _PUNCTUATION.sub(b" ", data)) != data:
        findings += scanner.scan(spaced)
    if path:  # A path can also switch rules off, so it only ever adds to the plain scan.
        findings += scanner.scan_input(ScanInput(path=path, data=data))
    for finding in findings:
        rule = finding.rule_id.split(".", 1)[-1]
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        # This rule takes all between the armour lines, code included, so it is kept for Base64 alone.
        if rule == "private-key" and "-----" in text[start:end]:
            continue
        if is_instruction(text[start:end]):
            continue
        if _PUBLIC_RULE.search(rule):
            yield Span(start, end)
        elif finding.visible or re.search("secret|token|password", rule):
            yield Span(start, end, rule, certain=finding.visible and not rule.startswith(_UNCERTAIN_RULES))
