"""Teaches Numba what a bundle is: a pointer to its directory, which has three numbers for each field."""

# Numba has no type annotations.
# mypy: allow-subclassing-any, allow-untyped-decorators

import functools
import operator
from typing import Any

import numpy as np
import xxhash
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import NativeValue, lower_builtin, lower_getattr_generic, models, register_model, unbox

from tickwright_simulation.dice import Dice
from tickwright_simulation.kernels.bundle import Layout, address_name, fields_of

# Without Numba's runtime a kernel can't allocate, and pays for no reference counts.
OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}

_WORD = ir.IntType(64)
_ADDRESS, _ROWS, _WIDTH = range(3)
_WORDS_PER_FIELD = 3


def type_of(annotation: Any) -> Any:
    """Numba's type for `int`, `bool`, `Dice`, a subclass of Bundle or a column's layout."""
    return _cached_type_of(annotation)


@functools.lru_cache(maxsize=1024)
def _cached_type_of(annotation: Any) -> Any:
    if isinstance(annotation, Layout):
        return _ColumnType(annotation)
    if annotation is Dice:
        return DICE
    if annotation in (int, bool):
        return types.int64 if annotation is int else types.boolean
    fields = {name: type_of(field) for name, field in fields_of(annotation).items()}
    return _BundleType(annotation.__name__, fields, address_name(annotation))


class _BundleType(types.Type):
    def __init__(self, name: str, fields: dict[str, Any], address_name: str = "") -> None:
        self.fields = fields
        self.address_name = address_name
        # Numba tells types apart by name, and two games may each have a World.
        digest = xxhash.xxh3_64_hexdigest(ascii([(key, field.name) for key, field in fields.items()]).encode())
        super().__init__(f"{name}_{digest}")


class _ColumnType(types.Type):
    def __init__(self, layout: Layout) -> None:
        self.bits = np.dtype(layout.dtype).itemsize * 8
        self.is_signed = np.dtype(layout.dtype).kind == "i"
        self.index = types.UniTuple(types.int64, 2) if layout.width else types.int64
        super().__init__(f"{'wide_' if layout.width else ''}column_of_{layout.dtype}")


class DiceType(_BundleType):
    """`Dice` reach a kernel as a bundle, but show it only the method that `numba_dice` adds."""


DICE = DiceType("Dice", {})


@register_model(DiceType)
@register_model(_BundleType)
@register_model(_ColumnType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_BundleType)
def _unbox(kind: _BundleType, bundle: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(bundle, "_address")
    builder = unboxer.builder
    # That of `Dice` is a property, which can raise, if only because of Ctrl-C.
    has_failed, pointer = cgutils.is_null(builder, address), cgutils.alloca_once(builder, _WORD.as_pointer())
    with cgutils.if_likely(builder, builder.not_(has_failed)):
        builder.store(builder.bitcast(unboxer.pyapi.long_as_voidptr(address), _WORD.as_pointer()), pointer)
        unboxer.pyapi.decref(address)
    return NativeValue(builder.load(pointer), is_error=has_failed)


@infer_getattr
class _FieldTyping(AttributeTemplate):
    key = _BundleType

    def generic_resolve(self, kind: _BundleType, name: str) -> Any:
        return kind.fields.get(name)


@infer_global(operator.getitem)
@infer_global(operator.setitem)
@infer_global(len)
class _ColumnTyping(AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
        column = arguments[0]
        if not isinstance(column, _ColumnType):
            return None
        length, read = types.int64(column), types.int64(column, column.index)
        write = types.none(column, column.index, types.int64)
        return (length, read, write)[len(arguments) - 1]


def _word(builder: Any, entry: Any, offset: int) -> Any:
    word = builder.load(builder.gep(entry, [_WORD(offset)]))
    # A directory never changes, and saying so lets the compiler move these loads out of loops.
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


@lower_getattr_generic(_BundleType)
def _field(context: Any, builder: Any, kind: _BundleType, directory: Any, name: str) -> Any:
    entry = builder.gep(directory, [_WORD(list(kind.fields).index(name) * _WORDS_PER_FIELD)])
    if isinstance(kind.fields[name], _ColumnType):
        return entry
    return builder.inttoptr(_word(builder, entry, _ADDRESS), _WORD.as_pointer())


def _cell(context: Any, builder: Any, column: _ColumnType, entry: Any, index: Any) -> Any:
    row, within = (index, None) if column.index == types.int64 else cgutils.unpack_tuple(builder, index)
    # Compared as unsigned, so that a negative index is out of range too.
    outside = builder.icmp_unsigned(">=", row, _word(builder, entry, _ROWS))
    offset = row
    if within is not None:
        width = _word(builder, entry, _WIDTH)
        outside = builder.or_(outside, builder.icmp_unsigned(">=", within, width))
        offset = builder.add(builder.mul(row, width), within)
    with builder.if_then(outside, likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ("a kernel's index is outside its column",))
    values = builder.inttoptr(_word(builder, entry, _ADDRESS), ir.IntType(column.bits).as_pointer())
    return builder.gep(values, [offset])


@lower_builtin(operator.getitem, _ColumnType, types.Any)
def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    widen = builder.sext if signature.args[0].is_signed else builder.zext
    return widen(builder.load(_cell(context, builder, signature.args[0], *arguments)), _WORD)


@lower_builtin(operator.setitem, _ColumnType, types.Any, types.int64)
def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    entry, index, value = arguments
    cell = _cell(context, builder, signature.args[0], entry, index)
    builder.store(builder.trunc(value, cell.type.pointee), cell)
    return context.get_dummy_value()


@lower_builtin(len, _ColumnType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _word(builder, arguments[0], _ROWS)
