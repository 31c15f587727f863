"""A game after the win: winters that lengthen and burn firewood, and caravans that order ale.

Both earn or cost standing, and enough of that makes the colony a free city.
"""

from tickwright.colony import Colony

from .standing import Standing
from .trade import Trade
from .winters import Winters

NAME = "caravans"
VERSION = "1.0"


def setup(colony: Colony) -> None:
    standing = Standing(colony)
    Winters(colony, standing)
    Trade(colony, standing)
