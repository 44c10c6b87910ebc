"""A figure counts only if the answer behind it is right."""

import reprlib


class WrongAnswerError(Exception):
    pass


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise WrongAnswerError(f"{what}: {reprlib.repr(found)}, not {reprlib.repr(expected)}")
