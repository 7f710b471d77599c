"""Secrets that are known by the name that they are given to, in any language's syntax.

Three things are weighed: how telling the name is, whether the syntax makes the value a literal that is
given to that name, and what the value looks like. The less the first two say, the more the third must.
"""

import re
from collections.abc import Iterator

from harnessctl.secrets.statements import odd_values, passwords_by_position
from harnessctl.secrets.values import (
    PASSWORD_NAME,
    TOKEN_NAME,
    Span,
    has_every_class,
    is_distinctive,
    is_generated,
    is_instruction,
    is_reference,
    is_secret_name,
    is_unlike_a_name,
    one_byte_each,
)

# Searching lower-case bytes is many times faster than a pattern that ignores case.
_HINT = re.compile(
    rb"pass|pw|psk|_pat|secret|token|key|auth|credential|bearer|basic|salt|securestring|identified|session"
    rb"|cookie|hmac|jwt|sig|login"
)
_REST_OF_NAME = re.compile(r"(?:(?<=dentified)|(?<=DENTIFIED))(?: \w+ \w+)? (?:by|BY)|[\w-]{0,40}", re.ASCII)
_START_OF_NAME = re.compile(r"[\w-]*\Z", re.ASCII)
_LOGIN = re.compile(r"(?:auth|credentials?)$|password|pass$")
_VAGUE = re.compile(
    r"secret|token|credential|salt|key(?!word|board)|auth(?!or(?!iz))|^(?:bearer|basic|sig)$"
    r"|(?:session(?:id)?|cookie|hmac|jwt|signing|login|_pat)$"
)
# These name a secret, or say where it is.
_ABOUT_A_SECRET = re.compile(r"(?:[_-]id|(?:key|client)id|name|file|path|ur[il]|(?:existing|from)_?secret)$")
_NO_SECRET = re.compile(
    r"(?i:true|false|null|none|string|required|flag|option)|[.~]?/[a-z_./-]+|[~^v]?\d+\.\d+\.\d+"
)
_SETTINGS_FILE = re.compile(r"\.(?:ya?ml|properties|ini|cfg|conf|cnf)\Z", re.IGNORECASE)

_END = r"""(?:\\?["'])?"""
_SPACE = r"[ \t]{0,40}"
_QUOTED = r"""[bfruN@]?(?P<quote>\\?["'])(?P<value>[^\s"'`\\+,.)](?>(?:(?!(?P=quote))[^\n]){3,}))(?P=quote)"""
_BARE = r"""(?P<value>[^\s"'`\\(){}\[\]<>,;|$*&=!-][^\s"'`\\(){}\[\]<>,;|&]{3,}+)(?![(\[{<])"""
_TO_LINE_END = (
    r"""(?P<value>[^\s"'`\\({\[<>|*&=!-](?:[\w+/=]{128,}+|[^\s"'`(\[<]{3,128}?))"""
    r"(?<![,;:{)])(?=[ \t]+#|\}?[ \t\r]*$)"
)
_PUNCTUATION = r"""[\s"'`:：=<>{*?!|\[\]-]{1,24}?"""
_LAST_WORD = r"""(?P<value>\w[\w!@#$%^&*+=-]{6,}+)(?=["'`]|\.?[ \t\r]*$)"""
_ITS_VALUE = rf"""{_END},?\s{{1,60}}[-+]?{_SPACE}{_END}[vV]alue{_END}{_SPACE}[:=]{_SPACE}"""
_ASSIGNS = rf"{_END}[\])]?(?: ?: ?&?\w{{1,20}}\??)?{_SPACE}(?::=|=>|[:=]|\|\||\?\?| or ){_SPACE}"
_SHELL_WORD = r"""(?P<value>[^\s"'`\\(){\[<$=][^\s"'`\\(){}\[<]{3,}+)(?<![,;])(?![(\[{])"""
_ALWAYS, _NEVER, _UPPER_CASE, _FLAG = "", "(?!)", r"\b[A-Z][A-Z\d_]+", r"(?:^|\s)--?[\w-]+"


class _Form:
    """What follows a name. The value is surely its literal if the line, up to there, ends in `sure`."""

    def __init__(self, pattern: str, sure: str, *, sure_in_settings: bool = False) -> None:
        self.pattern = re.compile(pattern, re.MULTILINE)
        self.sure = re.compile(rf"(?:{sure})\Z")
        self.sure_in_settings = sure_in_settings


_FORMS = (
    # password = "v", "password": "v", env.PASSWORD || "v"
    _Form(_ASSIGNS + _QUOTED, _ALWAYS),
    # <password>v</password>
    _Form(rf"{_END}>(?:<!\[CDATA\[)?(?P<value>[^\s<>]{{4,}}?)(?:\]\]>)?</", _ALWAYS),
    _Form(r"</\w+>\s{0,60}<(?:string|value)>(?P<value>[^\s<]{4,})</", _ALWAYS),
    # name: PASSWORD, then value: v
    _Form(_ITS_VALUE + _QUOTED, _ALWAYS),
    _Form(_ITS_VALUE + _TO_LINE_END, _ALWAYS),
    # auth=("user", "v"), BasicAuth(user, "v")
    _Form(rf"""{_SPACE}=?{_SPACE}\(["']?[\w@.-]{{1,60}}["']?,{_SPACE}{_QUOTED}""", "(?i:auth|credentials?)"),
    # setPassword("v"), getenv("PASSWORD", "v")
    _Form(
        rf"{_END}{_SPACE}[(,]{_SPACE}(?:default ?= ?)?{_QUOTED}(?!:)",
        rf"""(?i:set|with)\w+|["']{_UPPER_CASE}""",
    ),
    # PASSWORD 'v'
    _Form(
        rf"[ \t]{{1,40}}(?:-String )?{_QUOTED}",
        rf"{_UPPER_CASE}|{_FLAG}|with password| by|String|requirepass",
    ),
    # PASSWORD=v, ${PASSWORD:-v}
    _Form(rf"(?<=[A-Z\d])(?:=|:-){_SHELL_WORD}", _UPPER_CASE),
    # --password=v, ;Password=v;, &password=v
    _Form(f"={_BARE}", rf"{_FLAG}|[;?&][\w-]+|[A-Z_]+", sure_in_settings=True),
    # password: v
    _Form(f"{_SPACE}[:=]{_SPACE}{_TO_LINE_END}", _NEVER, sure_in_settings=True),
    # --password v, ENV PASSWORD v, Bearer v
    _Form(f"[ \t]{{1,40}}{_BARE}", r"\s--password|^\W?(?:ENV \w+|requirepass|masterauth)"),
    # Any other punctuation, as in password <- "v", "The password is `v`" or a default on the next line.
    _Form(f"{_PUNCTUATION}(?:(?:is|default|str){_PUNCTUATION})?{_LAST_WORD}", _NEVER),
)
# The keys of an object, and the attributes of an element, come in any order.
_VALUE_THEN_NAME = re.compile(
    rf"""alue{_END}{_SPACE}[:=]{_SPACE}{_QUOTED}(?:,\s{{0,60}}[-+]?)?{_SPACE}"""
    rf"""{_END}(?i:name|key){_END}{_SPACE}[:=]{_SPACE}{_END}(?P<name>[\w.:-]{{1,80}})"""
)
_RULE = "password-assignment"
# A longer value is judged once, whatever names are in it.
_LONGEST_GUESS = 256
_LONGEST_VALUE = 8192


def named_spans(text: str, path: str) -> Iterator[Span]:
    in_settings, position = bool(_SETTINGS_FILE.search(path)), 0
    text = text.replace("密码", "pw")
    for hint in _HINT.finditer(one_byte_each(text).lower()):
        if hint.start() < position:
            continue
        rest = _REST_OF_NAME.match(text, hint.end())
        position = end = rest.end() if rest else hint.end()
        lead = text[max(hint.start() - 60, 0) : end].rpartition("\n")[2]
        start = _START_OF_NAME.search(lead, 0, len(lead) - end + hint.start())
        name = lead[start.start() if start else 0 :].lower()
        is_telling = is_secret_name(name) or _LOGIN.search(name) or _VAGUE.search(name)
        if not is_telling or _ABOUT_A_SECRET.search(name):
            continue
        for span, is_literal in _values_after(text, end, name, lead, in_settings):
            if is_secret := _is_secret(name, text[span.start : span.end], is_literal):
                yield span
            if is_secret or span.end - span.start > _LONGEST_GUESS:
                position = span.end
                break
    for match in _VALUE_THEN_NAME.finditer(text):
        if is_secret_name(name := match["name"].lower()) and _is_secret(name, match["value"], True):
            yield Span(*match.span("value"), _RULE)
    for match, is_literal in passwords_by_position(text):
        if _is_secret("password", match["value"], is_literal):
            yield Span(*match.span("value"), "password-argument")


def _values_after(
    text: str, end: int, name: str, lead: str, in_settings: bool
) -> Iterator[tuple[Span, bool]]:
    """Where the value of the name that ends at `end` may be, likeliest first, and whether it surely is."""
    for form in _FORMS:
        if match := form.pattern.match(text, end, end + _LONGEST_VALUE):
            is_literal = (in_settings and form.sure_in_settings) or bool(form.sure.search(lead))
            yield Span(*match.span("value"), _RULE), is_literal
            break
    for match in odd_values(text, end, name, lead):
        # A short word may be an identifier, such as `argon2id`, which must stay in sight elsewhere.
        yield Span(*match.span(), None if match[0].isalnum() and len(match[0]) < 20 else _RULE), False


def _is_secret(name: str, value: str, is_literal: bool) -> bool:
    if is_reference(value) or is_instruction(value) or _NO_SECRET.fullmatch(value):
        return False
    if value.lower().rstrip("0123456789*") == name.rstrip("0123456789"):
        return False  # The next name in a list.
    if PASSWORD_NAME.search(name):
        is_phrase = " " not in value or bool(re.fullmatch(r"[\w !-]+", value))
        is_plausible = is_phrase if is_literal else is_unlike_a_name(value)
        return is_plausible and not _is_label(value, "pass(?:word|wd|phrase)")
    if name.endswith("secret") and is_literal and len(value) >= 12 and not value.isupper():
        return " " not in value and not _is_label(value, "secret")
    if TOKEN_NAME.search(name) or _LOGIN.search(name):
        # Parsers and the like have tokens and keys too.
        return (is_literal and value.isascii() and is_distinctive(value)) or is_unlike_a_name(value)
    is_mixed = has_every_class(value) and value.isalnum()
    return len(value) >= 16 and is_unlike_a_name(value) and (is_mixed or is_generated(value))


def _is_label(value: str, word: str) -> bool:
    """A field's name, or a prompt such as "Enter your password"."""
    return bool(re.fullmatch(rf"[a-z_. -]{{0,80}}{word}\d?(?:[_. -][a-z_. -]*)?:?", value.lower()))
