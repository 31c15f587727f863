"""A mod of known cost, in closures that call each other.

A tick takes 1.5 ms: 0.5 in `system` itself, 0.1 in `middle`, 0.8 in `heavy` and 0.1 in the two lambdas.
"""

from tests.analyzer.spin import spin


def heavy():
    spin[400]


def tiny():
    pass


def ping(steps):
    if steps:
        pong(steps)


def pong(steps):
    ping(steps - 1)


def update():
    pass


def make_chore():
    def chore():
        pass

    return chore


def setup(game):
    chores = [make_chore() for _ in range(3)]
    counters = {
        "even": lambda: spin[50],
        "odd": lambda: spin[50],
    }

    def middle():
        spin[100]
        heavy()
        heavy()

    def system():
        spin[500]
        for _ in range(100):
            tiny()
        middle()
        ping(3)
        for function in (*counters.values(), *chores):
            function()

    game.systems.add("known", system)
