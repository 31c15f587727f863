"""Walkers on a server that gets a SIGKILL as soon as it has done the step of a rewind that DIE_AFTER names."""

import os
import pkgutil
import signal

from tests.support.walkers import Walkers

STEPS = {
    "copying": "tickwright_server.saves.copies:Draft.copy",
    "keeping the copy": "tickwright_server.saves.copies:keep_future",
    "half the transaction": "tickwright_server.saves.rewinding:put_snapshot",
    "the transaction": "tickwright_server.saves.store:Store.go_on_from",
    "removing copies": "tickwright_server.saves.copies:drop_spare_futures",
}


class Dying(Walkers):
    pass


def _die_after(step, target):
    owner, _, name = target.replace(":", ".").rpartition(".")
    owner = pkgutil.resolve_name(owner)
    function = getattr(owner, name)

    def run_and_die(*arguments, **options):
        result = function(*arguments, **options)
        if os.environ["DIE_AFTER"] == step:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, run_and_die)


if "DIE_AFTER" in os.environ:
    for each in STEPS.items():
        _die_after(*each)
