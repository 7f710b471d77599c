"""Rows that are named after their command."""

from itertools import takewhile

_WORDS_IN_A_NAME = 2


def each(bench, *commands):
    """Runs each command line, which must pass. No argument holds a space."""
    for command in commands:
        argv = command.split()
        words = takewhile(_is_command_word, argv[:_WORDS_IN_A_NAME])
        yield f"`{' '.join(words)}`", bench.run(*argv)


def _is_command_word(word):
    return word.islower() and all(part.isalpha() for part in word.split("-"))
