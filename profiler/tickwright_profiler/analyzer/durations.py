"""Durations in words, to three digits. The pages have the same in static/format.js."""


def duration(time_ms: float) -> str:
    if not time_ms:
        return "0"
    if time_ms >= 1000:
        return f"{_three_digits(time_ms / 1000)} s"
    return f"{_three_digits(time_ms)} ms" if time_ms >= 1 else f"{_three_digits(time_ms * 1000)} µs"


def _three_digits(value: float) -> str:
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"
