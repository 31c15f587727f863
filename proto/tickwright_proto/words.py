"""Figures in the sentences that people read."""


def per_second(rate: float, thing: str) -> str:
    """As in "1 frame a second" and "1,200 ticks a second"."""
    return f"{rate:,.0f} {thing}{'' if round(rate) == 1 else 's'} a second"
