import pytest

from tickwright_proto.words import per_second


@pytest.mark.parametrize(
    ("rate", "words"),
    [(0.5, "0 ticks"), (0.6, "1 tick"), (1.4, "1 tick"), (1.5, "2 ticks"), (1200, "1,200 ticks")],
)
def test_a_rate_agrees_with_the_number_that_is_shown(rate, words):
    assert per_second(rate, "tick") == f"{words} a second"
