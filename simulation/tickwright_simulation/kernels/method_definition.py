"""Python's `PyMethodDef`, by which it calls a kernel's machine code."""

import ctypes

_FASTCALL_WITH_KEYWORDS = 0x82


class MethodDefinition(ctypes.Structure):
    """It must outlive whatever is made from it."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )

    def __init__(self, name: str, function: int | ctypes.c_void_p) -> None:
        super().__init__(name.encode(), function, _FASTCALL_WITH_KEYWORDS)
