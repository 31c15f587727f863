"""Named integer columns that Python and kernels index in the same way.

In Python a column is a memoryview. In a kernel it is a pointer to three numbers (address, rows, width), so passing
the whole world costs one argument and no reference counts. Either way a read gives a full-width integer and an index
past the end raises, which is why compiled and interpreted rules compute alike.
"""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self, get_args, get_type_hints
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from tickwright_proto.errors import SimulationError
from tickwright_simulation.state.tables import Table


class Layout(NamedTuple):
    dtype: str
    width: int = 0
    """Values in each row, or 0 for a single value."""


@dataclass(frozen=True)
class Width:
    """`Annotated[Int16, Width(8)]` is a column with 8 values in each row, indexed `[row, place]`."""

    values: int

    def __post_init__(self) -> None:
        if not hasattr(self.values, "__index__") or self.values < 1:
            raise SimulationError(f"A column's Width must be a whole number from 1 up, not {self.values!r}.")


Int8 = Annotated[memoryview, Layout("int8")]
Int16 = Annotated[memoryview, Layout("int16")]
Int32 = Annotated[memoryview, Layout("int32")]
Int64 = Annotated[memoryview, Layout("int64")]
UInt8 = Annotated[memoryview, Layout("uint8")]
UInt16 = Annotated[memoryview, Layout("uint16")]
UInt32 = Annotated[memoryview, Layout("uint32")]


class Bundle:
    """What a kernel works on. A subclass annotates its fields, each a column or another bundle.

    It is made from a NumPy array or a bundle for each field, by name, and shares their memory.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Numba reads this from every argument. It is worked out on first use, so a bundle alone doesn't load Numba.
        cls._numba_type_ = property(_find_numba_type)  # type: ignore[attr-defined]

    def __init__(self, /, **values: Any) -> None:
        directory = []
        for name, field in fields_of(type(self)).items():
            label = f"{type(self).__name__}.{name}"
            if name not in values:
                raise SimulationError(f"{label} was given no value.")
            value = values[name]
            if isinstance(field, Layout):
                array = _checked_array(value, field, label)
                directory.append((array.ctypes.data, len(array), array.shape[1] if field.width else 1))
                value = array.data
            elif type(value) is field:
                directory.append((value._address, 0, 0))
            else:
                raise SimulationError(f"{label} must be a {field.__name__}, not {type(value).__name__}.")
            setattr(self, name, value)
        self._directory = np.array(directory, np.int64)
        self._address: int = self._directory.ctypes.data
        setattr(self, address_name(type(self)), self._address)

    def __setattr__(self, name: str, value: object) -> None:
        # Kernels would go on using the old address, whose memory might have been freed.
        if hasattr(self, "_address") and name in fields_of(type(self)):
            raise AttributeError(f"{type(self).__name__}.{name} can't be replaced: write into it, or make a new bundle")
        super().__setattr__(name, value)

    @classmethod
    def columns(cls) -> dict[str, tuple[str, int]]:
        """The description that `State.add_table` takes."""
        return {name: field for name, field in fields_of(cls).items() if isinstance(field, Layout)}

    @classmethod
    def over(cls, table: Table) -> Self:
        """A view of those columns of a table that this class names.

        Take it anew in `bind`, and for entities after each spawn or destroy.
        """
        if missing := [name for name in cls.columns() if name not in table]:
            raise SimulationError(f"{cls.__name__}.{missing[0]} is no column of the table {table.name!r}.")
        return cls(**{name: table.integers(name) for name in cls.columns()})

    @classmethod
    def scratch(cls, rows: int) -> Self:
        """Zeroed columns that belong to no table, and so are neither hashed nor saved."""
        shapes = {name: ((rows, width) if width else rows, dtype) for name, (dtype, width) in cls.columns().items()}
        return cls(**{name: np.zeros(*shape) for name, shape in shapes.items()})


_fields: WeakKeyDictionary[type, Mapping[str, Layout | type[Bundle]]] = WeakKeyDictionary()
_address_names: WeakKeyDictionary[type, str] = WeakKeyDictionary()


def is_bundle_class(hint: object) -> bool:
    return isinstance(hint, type) and issubclass(hint, Bundle) and hint is not Bundle


def fields_of(bundle: type[Bundle]) -> Mapping[str, Layout | type[Bundle]]:
    if bundle not in _fields:
        try:
            hints = get_type_hints(bundle, include_extras=True)
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise SimulationError(f"An annotation of {bundle.__name__} can't be resolved: {error}.") from error
        _fields[bundle] = {name: _field(hint, f"{bundle.__name__}.{name}") for name, hint in hints.items()}
    return _fields[bundle]


def describe_type(kind: Any) -> str:
    """Equal for two bundles exactly if a compiled kernel can't tell them apart."""
    if isinstance(kind, Layout):
        return f"{kind.dtype}{'[]' if kind.width else ''}"
    fields = fields_of(kind) if is_bundle_class(kind) else {}
    return f"{kind.__name__}({', '.join(f'{name}: {describe_type(field)}' for name, field in fields.items())})"


def address_name(bundle: type[Bundle]) -> str:
    """An attribute with the address, which only bundles of these columns have. So reading it also checks the type."""
    if bundle not in _address_names:
        _address_names[bundle] = f"_address_{xxhash.xxh3_64_hexdigest(ascii(describe_type(bundle)).encode())}"
    return _address_names[bundle]


def _field(hint: Any, label: str) -> Layout | type[Bundle]:
    if is_bundle_class(hint):
        return hint  # type: ignore[no-any-return]
    extras = {type(extra): extra for extra in get_args(hint)}
    if Layout not in extras:
        raise SimulationError(
            f"{label} is annotated {getattr(hint, '__name__', hint)}, but must be another Bundle or one of "
            "Int8, Int16, Int32, Int64, UInt8, UInt16 and UInt32."
        )
    return Layout(extras[Layout].dtype, operator.index(extras[Width].values) if Width in extras else 0)


def _checked_array(value: Any, layout: Layout, label: str) -> np.ndarray[Any, Any]:
    array, dimensions = np.asarray(value), 2 if layout.width else 1
    if array.dtype != layout.dtype or array.ndim != dimensions:
        raise SimulationError(
            f"{label} must be a {dimensions}-dimensional array of {layout.dtype}, "
            f"not a {array.ndim}-dimensional one of {array.dtype}."
        )
    if not (array.flags.c_contiguous and array.flags.writeable):
        raise SimulationError(f"{label} must be a contiguous array that can be written.")
    return array


def _find_numba_type(bundle: Bundle) -> Any:
    from tickwright_simulation.kernels.numba_types import type_of

    found = type(bundle)._numba_type_ = type_of(type(bundle))  # type: ignore[attr-defined]
    return found
