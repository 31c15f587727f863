"""Other people's text, made safe to show."""


def printable(text: str) -> str:
    """Escape whatever could forge a line, drive a terminal or turn the writing direction."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
