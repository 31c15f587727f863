"""A simulation whose functions cost exactly what they say, by a clock that only they advance."""

import functools
from types import SimpleNamespace
from typing import ClassVar

from tickwright_simulation.simulation import Simulation

US = 1000


TIME = SimpleNamespace(now_ns=0)
clock = functools.partial(getattr, TIME, "now_ns")


def spend(microseconds):
    TIME.now_ns += microseconds * US


def leaf():
    spend(10)


def branch():
    spend(5)
    leaf()
    leaf()


def failing():
    spend(7)
    raise KeyError("on purpose")


def countdown(steps):
    spend(1)
    return countdown(steps - 1) + 1 if steps else 0


def ping(steps):
    spend(2)
    if steps:
        pong(steps)


def pong(steps):
    spend(3)
    ping(steps - 1)


def produce():
    for number in range(3):
        spend(4)
        yield number


def drain():
    for _ in produce():
        spend(100)
    return list(produce())


class Shelf:
    def __iter__(self):
        yield from produce()


def take_stock():
    for _ in Shelf():
        spend(1)
    return [number for number in (1, 2) if number]


def call_in_every_way():
    return dict(type=1), dict(*[[("a", 2)]], b=3), dict(**{"c": 4}), dict()  # noqa: C408, PIE804


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


@logged
def decorated():
    spend(6)


alias = leaf
cheap, dear = (lambda: spend(1)), (lambda: spend(9))


class Tool:
    def use(self):
        spend(1)

    @staticmethod
    def sharpen():
        spend(2)

    @classmethod
    def make(cls):
        return cls()

    @property
    def weight(self):
        return 3

    @weight.setter
    def weight(self, _):
        self.__rebalance()

    def __rebalance(self):
        spend(1)

    class Handle:
        def grip(self):
            spend(1)

        class Wrap:
            def tighten(self):
                spend(1)


class Axe(Tool):
    __edge: ClassVar[int] = 2

    def use(self):
        super().use()
        return [leaf() or self.__edge * swing for swing in sorted((2, 1), key=lambda swing: abs(swing))]


class Hatchet(Axe):
    def throw(self):
        spend(1)


class Workshop(Simulation):
    """Each tick calls `job`."""

    def __init__(self, settings=None):
        super().__init__(settings)
        self.benches = self.state.add_table("benches", 128, {"kind": "int32"})
        self.job = leaf
        self.systems.add("work", self.work)
        self.systems.add("sweep", self.sweep)

    def generate(self):
        self.benches["kind"][:20] = 1

    def work(self):
        self.job()

    def sweep(self):
        spend(1)
