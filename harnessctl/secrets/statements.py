"""Where a secret may stand when nothing plainly assigns it: near its name, or in a known argument."""

import re
from collections.abc import Iterator
from itertools import takewhile

from harnessctl.secrets.values import PASSWORD_NAME, has_every_class, is_generated, is_secret_name

_WORD = re.compile(
    r"""(?<=["'`])(?P<quoted>[\w+/][\w!@#$%^&*+/=.-]{6,}+)(?=\\*["'`](?!:))"""
    r"|(?<![\w.@$%&#/\\+-])(?!0x)\w[\w!@#$%^&*+/-]{6,}+=*+(?![(\[{;]|<\w|[.:=]+\w)",
    re.ASCII,
)
_LONGEST_STATEMENT = 240
# As in `P@ssw0rd`, but not `owner/action@v6`.
_HAS_SIGN = re.compile(r"[^/]*[!@#^&][^/]*")
# As in `hunter22`, but not `sha256`.
_NUMBERED = re.compile(r"[A-Za-z]+(?!(?:16|32|64|128|256|384|512)$)\d{2,}")

_ARGUMENTS = r"\w* (?:[^\n|;&]{0,200}? )?"
_USER = r"""["']?[^\s:]{1,80}:"""
_VALUE = r"""(?P<value>[^\s"'`\\-][^\s"'`\\]{3,200})"""
_SURE_PLACES = (
    # Programs whose flag for a password is one letter.
    re.compile(
        rf"(?:(?:mysql|mariadb){_ARGUMENTS}-p|(?:sshpass|login|mongo|sqlcmd){_ARGUMENTS}-[pP] ?"
        rf"|redis-cli{_ARGUMENTS}-a |ldap{_ARGUMENTS}-w |curl{_ARGUMENTS}(?:-u ?|--user[ =]){_USER})"
        rf"""["']?{_VALUE}"""
    ),
    # Programs that read it from a pipe.
    re.compile(
        rf"""echo (?:-n )?["']?(?:\w+:)?{_VALUE}["']? ?\| ?"""
        r"(?:sudo )?(?:chpasswd|-S |[^\n|]{0,200}-(?:password-stdin|with-token))"
    ),
    # Oracle's user/password@service.
    re.compile(rf"(?:sqlplus |jdbc:oracle:\w+:)\w+/{_VALUE}@"),
)
# Calls that end with a user and a password.
_LOGIN_CALL = re.compile(
    r"""(?:login|getConnection|PDO|mysqli(?:_connect)?)\((?:[^,()\n]{1,200}, ?){1,2}"""
    r"""["'](?![\w.+-]+@[\w-]+\.)(?P<value>[^\s"']{7,200})["'][,)]"""
)
_ANY_SHORT_FLAG = re.compile(r"""-p(?<=\s-p)["']?(?P<value>[^\s"'`\\]{8,})""")


def odd_values(text: str, start: int, name: str, lead: str) -> Iterator[re.Match[str]]:
    """No list has every syntax, so all that follows a name in its statement is judged by its looks.

    The statement is the rest of the line. For a secret's name it takes in the lines indented below,
    unless they are a function's body. `lead` is the line up to `start`.
    """
    line, *below = text[start : start + _LONGEST_STATEMENT].split("\n")
    has_block = is_secret_name(name) and not line.startswith("(")
    block = takewhile(lambda each: has_block and _depth(each) > _depth(lead), below)
    end = start + len("\n".join([line, *block]))
    while (match := _WORD.search(text, start, end + _LONGEST_STATEMENT)) and match.start() < end:
        word, start = match[0], match.end()
        is_chosen = PASSWORD_NAME.search(name) and (match["quoted"] or _NUMBERED.fullmatch(word))
        if is_chosen or _HAS_SIGN.fullmatch(word) or _is_random(word):
            yield match


def passwords_by_position(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each has a group `value`, and comes with whether only a password could stand there."""
    yield from ((match, True) for place in _SURE_PLACES for match in place.finditer(text))
    yield from ((match, False) for match in _LOGIN_CALL.finditer(text))
    for match in _ANY_SHORT_FLAG.finditer(text):
        if has_every_class(match["value"]) or is_generated(match["value"]):
            yield match, False


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip("+- \t"))


def _is_random(word: str) -> bool:
    is_mixed = has_every_class(word) and len(re.findall(r"\d+", word)) >= 3
    return len(word) >= 10 and (is_mixed or is_generated(word))
