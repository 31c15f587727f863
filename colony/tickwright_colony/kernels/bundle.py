"""Named integer columns that Python and kernels index in the same way.

In Python a column is a memoryview. In a kernel it is a pointer to three numbers (address, rows, width), so passing
the whole world costs one argument and no reference counts. Either way a read gives a full-width integer and an index
past the end raises, which is why compiled and interpreted rules compute alike.
"""

# Numba has no type annotations.
# mypy: allow-subclassing-any, allow-untyped-decorators

import operator
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import NativeValue, lower_builtin, lower_getattr_generic, models, register_model, unbox


class Layout(NamedTuple):
    dtype: str
    width: int = 0
    """Values in each row, or 0 for a single value."""


Int8 = Annotated[memoryview, Layout("int8")]
Int16 = Annotated[memoryview, Layout("int16")]
Int32 = Annotated[memoryview, Layout("int32")]
Int64 = Annotated[memoryview, Layout("int64")]

_WORD = ir.IntType(64)
_ADDRESS, _ROWS, _WIDTH = range(3)
_WORDS_PER_FIELD = 3


class Bundle:
    """A subclass annotates its fields, each a column or another bundle. They are fixed once it is made."""

    def __init__(self, **values: Any) -> None:
        directory = []
        for name, field in fields_of(type(self)).items():
            value = values[name]
            if isinstance(field, Layout):
                array = np.asarray(value)
                if array.dtype != field.dtype or not array.flags.c_contiguous:
                    raise TypeError(f"{type(self).__name__}.{name} must be a contiguous array of {field.dtype}.")
                directory.append((array.ctypes.data, len(array), array.shape[1] if field.width else 1))
                value = array.data
            else:
                directory.append((value._address, 0, 0))
            setattr(self, name, value)
        self._directory = np.array(directory, np.int64)
        self._address = self._directory.ctypes.data
        self._numba_type_ = BundleType(type(self))

    @classmethod
    def columns(cls) -> dict[str, tuple[str, int]]:
        """The description that `State.add_table` takes."""
        return {name: field for name, field in fields_of(cls).items() if isinstance(field, Layout)}

    @classmethod
    def over(cls, table: Any) -> Self:
        """A view of the columns of a table."""
        return cls(**{name: table[name] for name in cls.columns()})

    @classmethod
    def scratch(cls, rows: int) -> Self:
        """Zeroed columns that belong to no table."""
        shapes = {name: ((rows, width) if width else rows, dtype) for name, (dtype, width) in cls.columns().items()}
        return cls(**{name: np.zeros(*shape) for name, shape in shapes.items()})


def fields_of(bundle: type) -> Mapping[str, Layout | type]:
    hints = bundle.__annotations__
    return {name: hint.__metadata__[0] if hasattr(hint, "__metadata__") else hint for name, hint in hints.items()}


class BundleType(types.Type):
    def __init__(self, bundle: type) -> None:
        self.bundle = bundle
        super().__init__(bundle.__name__)


class _ColumnType(types.Type):
    def __init__(self, layout: Layout) -> None:
        self.bits = np.dtype(layout.dtype).itemsize * 8
        self.index = types.UniTuple(types.int64, 2) if layout.width else types.int64
        super().__init__(f"Column{self.bits}{'Wide' if layout.width else ''}")


@register_model(BundleType)
@register_model(_ColumnType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(BundleType)
def _unbox(kind: BundleType, bundle: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(bundle, "_address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(unboxer.builder.bitcast(pointer, _WORD.as_pointer()))


@infer_getattr
class _FieldTyping(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, kind: BundleType, name: str) -> Any:
        field = fields_of(kind.bundle).get(name)
        return field and (_ColumnType(field) if isinstance(field, Layout) else BundleType(field))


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


@lower_getattr_generic(BundleType)
def _field(context: Any, builder: Any, kind: BundleType, directory: Any, name: str) -> Any:
    fields = fields_of(kind.bundle)
    entry = builder.gep(directory, [_WORD(list(fields).index(name) * _WORDS_PER_FIELD)])
    if isinstance(fields[name], Layout):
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
    return builder.sext(builder.load(_cell(context, builder, signature.args[0], *arguments)), _WORD)


@lower_builtin(operator.setitem, _ColumnType, types.Any, types.int64)
def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    entry, index, value = arguments
    cell = _cell(context, builder, signature.args[0], entry, index)
    builder.store(builder.trunc(value, cell.type.pointee), cell)
    return context.get_dummy_value()


@lower_builtin(len, _ColumnType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _word(builder, arguments[0], _ROWS)
