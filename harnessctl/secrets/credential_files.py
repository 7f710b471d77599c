"""Files that exist to hold secrets. In these, all is masked that is not recognised as harmless."""

import re
from collections.abc import Iterator

from harnessctl.secrets.values import (
    Span,
    has_every_class,
    is_generated,
    is_reference,
    is_secret_name,
    is_unlike_a_name,
)

_CREDENTIALS = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[.-][^/]*)? | [^/]+\.env | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd
      | \.git-credentials | \.dockercfg | \.docker/config\.json | \.kube/config | kubeconfig | \.s3cfg
      | \.vault-token | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
      | \.?credentials(?:\.(?:json|ya?ml|toml|ini|csv))?
      | \.?secrets\.(?:json|toml) | (?:client_secret|service[-_]account)[^/]*\.json
      | [^/]+\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfstate\.backup)
    )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|dist)(?:\.env)?\Z", re.IGNORECASE)
_PROGRAM = re.compile(r"\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|kts?|cs|swift|dart|exs?|lua)\Z", re.IGNORECASE)

_STRING = r"""(?:"(?>(?:[^"\\]++|\\.)*)"|'[^']*+')"""
_ITEM = re.compile(
    rf"""(?P<layout>[\s{{}},\ufeff]+ | -----[A-Z\d ]+----- | -+(?=\s)
        | ^\[\[?[\w."\ -]+\]\]?(?=\s*$) | [\[\]])
      | (?<![^\s\ufeff])(?:[\#;]|//(?=\s))(?P<comment>[^\n]*)
      | "(?P<field>[^"\n]*)"[ \t]*:[ \t]*(?P<item>{_STRING}|[^\s,{{}}\[\]]*)
      | (?P<word>machine|login|password|account)[ \t]+(?P<argument>{_STRING}|[^\s=:]\S*)
      | (?:export[ \t]+)?(?P<name>(?://\S+?/:|@[\w-]+:)?[\w.-]+(?:\[\])?)[ \t]*(?:=(?!=)|:(?=\s|\Z))[ \t]*
        (?P<value>{_STRING}(?=\s|\Z)|(?<=\s)(?=\#)|[^\n]*?(?=[ \t]\#[ \t]|\r?\n|\Z))
      | (?P<other>{_STRING}(?=[\s,\]]|\Z)|[^\r\n]+)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# A line of `.pgpass`: host, port, database, user and password.
_POSTGRES_LOGIN = re.compile(r"[^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(?P<password>\S+)\s*")
_SENSITIVE = re.compile(
    r"pass|pwd|secret|token|key|auth|cred|login|salt|seed|(?<![a-z])(?:pin|pw|otp)(?![a-z])"
)
# Names of settings, for which plain words are no secret.
_SETTING = re.compile(
    r"(?:env|environment|mode|level|type|format|host|hostname|machine|domain|region|name|port|version|driver"
    r"|provider|backend|adapter|connection|strategy|algorithm|shell|options|opts|flags|args|command|tag"
    r"|lang|locale|tz|zone|timeout|ttl|size|limit|length|url|uri|origins?|hosts|path|dir|file|module)$"
)
_HARMLESS = re.compile(
    r"(?i:true|false|yes|no|on|off|null|none|[01|>]|)|\$\{\w+\}|\$[A-Z_][A-Z\d_]*|\[MASKED:\w{4}\]"
)
# Under a name that says nothing of secrets, anything shorter is a setting.
_SHORTEST_SECRET = 6
_NUMBER = re.compile(r"\d{1,5}[a-z]{0,2}|v?\d{1,3}(?:\.\d{1,3}){1,3}")
_LOCATION_OR_COMMAND = re.compile(r"[a-z][a-z\d+]*://|[.~]{0,2}/|--[a-z]|\$[({]|`")
# In an address or a command: who logs in, what is asked for, and each other word.
_PART = re.compile(r"(?<=://)(?P<private>\S{0,256}(?=@))|(?<=\?)(?P<query>\S+)|[^\s/:.=$(){}`|,?]+")
_COMMENTED_SETTING = re.compile(r"\S+?[ \t]*=|(?i:\S*(?:pass\w*|secret|token|key)\W?:[ \t]*\S+\s*$)")
_STAND_IN = re.compile(r"^[$<{%\[/]|change|your|test|dev|local|password|^[a-z_.-]+$", re.IGNORECASE)


def is_credential_file(path: str) -> bool:
    """A program or a template with such a name is not one."""
    return bool(_CREDENTIALS.search(path)) and not (_PROGRAM.search(path) or _TEMPLATE.search(path))


def credential_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Reads env, ini, YAML, JSON and netrc alike. A line that is none of these is masked whole."""
    for item in _ITEM.finditer(text, start, len(text) if end is None else end):
        if item["comment"] is not None:
            yield from _comment(text, *item.span("comment"))
        elif item["other"]:
            yield from _masked(text, *_unquoted(item, "other"))
            if login := _POSTGRES_LOGIN.fullmatch(text, *item.span("other")):
                yield from _value(text, "password", *login.span("password"))
        for name, value in (("field", "item"), ("word", "argument"), ("name", "value")):
            if item[name] is None:
                continue
            # The last line of an encoded key ends in `=`, like a name.
            if any(map(_is_random, re.split(r"[\W_]", item[name]))):
                yield Span(*item.span(name))
            yield from _value(text, item[name].lower(), *_unquoted(item, value))


def _unquoted(item: re.Match[str], group: str) -> tuple[int, int]:
    start, value = item.start(group), item[group].rstrip()
    is_quoted = bool(re.fullmatch(_STRING, value, re.DOTALL))
    return start + is_quoted, start + len(value) - is_quoted


def _value(text: str, name: str, start: int, end: int) -> Iterator[Span]:
    value = text[start:end]
    if _HARMLESS.fullmatch(value):
        return
    is_setting = bool(_SETTING.search(name))
    if is_secret_name(name):
        is_real = _is_random(value) or not _STAND_IN.search(value)
        if len(value) >= 8 and not is_reference(value):
            yield Span(start, end, "credential-setting", certain=is_real)
        yield from _masked(text, start, end)
    elif _SENSITIVE.search(name) and not is_setting:
        yield from _masked(text, start, end)
    elif (remark := value.find(" #")) >= 0:
        yield from _value(text, name, start, start + remark)
        yield from _comment(text, start + remark, end)
    elif is_setting or _LOCATION_OR_COMMAND.match(value):
        for part in _PART.finditer(text, start, end):
            if part["private"] or part["query"] or _could_be_secret(part[0]):
                yield from _masked(text, *part.span())
    elif len(value) >= _SHORTEST_SECRET and not _NUMBER.fullmatch(value):
        yield from _masked(text, start, end)


def _comment(text: str, start: int, end: int) -> Iterator[Span]:
    start = end - len(text[start:end].lstrip("#; \t"))
    if _COMMENTED_SETTING.match(text, start, end):
        yield from credential_spans(text, start, end)
        return
    for word in re.compile(r"[^\s/,()]+").finditer(text, start, end):
        if _could_be_secret(word[0]):
            yield from _masked(text, *word.span())


def _masked(text: str, start: int, end: int) -> Iterator[Span]:
    if not _HARMLESS.fullmatch(text, start, end):
        yield Span(start, end)


def _could_be_secret(word: str) -> bool:
    is_odd = is_unlike_a_name(word) or _is_random(word) or bool(re.search(r"\d{6}", word))
    return is_odd and len(word) >= _SHORTEST_SECRET


def _is_random(word: str) -> bool:
    return len(word) >= 10 and (is_generated(word) or (len(word) >= 16 and has_every_class(word)))
