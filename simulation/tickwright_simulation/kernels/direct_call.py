"""Calls a compiled kernel without Numba's dispatch, which takes longer than most kernels do."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, cast

from tickwright_simulation.kernels.bundle import is_bundle_class

_SOURCE = """
def call(kernel, {parameters} /, *others, **keywords):
    if {checks} not others and not keywords:
        return compiled({values})
    return dispatch(kernel, *[value for value in ({names}) if value is not missing], *others, **keywords)
"""


def direct_call(
    function: FunctionType, kinds: Sequence[type], compiled: Callable[..., Any], dispatch: Callable[..., Any]
) -> Callable[..., Any]:
    """A kernel's `__call__`. Only arguments of exactly the annotated `kinds` go straight to the `compiled` code.

    It is written out for these arguments, since a loop over them would cost as much as it saves.
    """
    names = [f"value{place}" for place in range(len(kinds))]
    source = _SOURCE.format(
        parameters="".join(f"{name}=missing, " for name in names),
        checks="".join(f"type({name}) is kind_of_{name} and " for name in names),
        values=", ".join(name + "._address" * is_bundle_class(kind) for name, kind in zip(names, kinds, strict=True)),
        names="".join(f"{name}, " for name in names),
    )
    scope: dict[str, Any] = {f"kind_of_{name}": kind for name, kind in zip(names, kinds, strict=True)}
    scope |= {"compiled": compiled, "dispatch": dispatch, "missing": object(), "__kernel__": function}
    exec(compile(source, "<kernel>", "exec"), scope)
    call = cast(FunctionType, scope["call"])
    call.__code__ = call.__code__.replace(co_name=function.__name__, co_qualname=function.__qualname__)
    return call
