"""Codes for the reasons in a Goodbye that programs act on.

A Goodbye holds a sentence and no code, and its form is fixed. So these sentences are part of the protocol: peers of
every version compare them, and they must never be reworded.
"""

import enum


class GoodbyeCode(enum.Enum):
    STOPPED = "The server is stopping."
    """Said only once the save is closed. A stop that failed gives its cause instead."""
    NAME_TAKEN = "The name {} is taken."
    NAME_HELD = "The name {} is held for a player whose link has just dropped."
    BAD_NAME = "A name must be 1 to {} printable characters."
    BANNED = "{} is banned from this game."
    FULL = "The game is full, at {} players."
    REPLACED = "The same player has connected again from elsewhere."
    RULES_DIFFER = "The rules don't match: {}."
    TOO_SLOW = "This machine can't keep up with the game: {}. A lower speed may help."
    PASSWORD_NEEDED = "This game needs a password."
    WRONG_PASSWORD = "The password is wrong."
    WRONG_ADMIN_TOKEN = "The admin token is wrong."
    UNKNOWN_CHOICE = "A message is malformed: Invalid enum value {}."
    """How a server answers an action that is newer than it. The words are msgspec's, and a test holds them."""

    def sentence(self, detail: object = "") -> str:
        return self.value.format(detail)

    @classmethod
    def of(cls, sentence: str) -> "GoodbyeCode | None":
        """The code of a Goodbye's reason, or None for a reason that is only meant to be read."""
        for code in cls:
            start, has_detail, end = code.value.partition("{}")
            if sentence.startswith(start) and sentence.endswith(end) if has_detail else sentence == start:
                return code
        return None
