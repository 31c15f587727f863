"""Lets Python call a compiled kernel without Numba's dispatch, which takes longer than most kernels run.

Each kernel's machine code gets one more C function, which becomes its `__call__`. That takes plain ints, bools and
bundles of the right columns, and hands any other call to the kernel's `dispatch`.
"""

# Numba has no type annotations.
# mypy: allow-subclassing-any, allow-untyped-decorators

import ctypes
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils, lowering
from numba.core.callwrapper import PyCallWrapper
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering

from tickwright_simulation.kernels.method_definition import MethodDefinition

_PREFIX = "direct."


def install_direct_call(kind: type, compiled: Any) -> None:
    """Give it to the class of one kernel, which `Pipeline` has compiled."""
    address = compiled.library.get_pointer_to_function(_PREFIX + compiled.fndesc.llvm_func_name)
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_void_p)
    definition = kind._definition = MethodDefinition("__call__", address)  # type: ignore[attr-defined]
    kind.__call__ = prototype(("PyDescr_NewMethod", ctypes.pythonapi))(kind, ctypes.addressof(definition))  # type: ignore[method-assign]


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [(_Lowering if step is NativeLowering else step, label) for step, label in manager.passes]
        manager.finalize()
        return [manager]


class _Lower(lowering.Lower):
    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        super().create_cpython_wrapper(release_gil)
        module, described = self.context.create_module("direct"), self.fndesc
        kind = self.context.call_conv.get_function_type(described.restype, described.argtypes)
        kernel = ir.Function(module, kind, described.llvm_func_name)
        _Wrapper(self.context, module, kernel, described, self.env, self.call_helper, release_gil).build()
        self.library.add_ir_module(module)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "lowering_with_direct_call"
    lowering_class = _Lower


class _Wrapper(PyCallWrapper):
    def build(self) -> None:
        pointer, size = self.context.get_argument_type(types.pyobject), cgutils.intp_t
        kind = ir.FunctionType(pointer, [pointer, pointer.as_pointer(), size, pointer])
        function = ir.Function(self.module, kind, _PREFIX + self.fndesc.llvm_func_name)
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        self._api = api = self.context.get_python_api(builder)
        kernel, given, count, keywords = function.args

        self._unusual = function.append_basic_block()
        with builder.goto_block(self._unusual):
            api.err_clear()
            dispatch = api.object_getattr_string(kernel, "dispatch")
            result = self._call("PyObject_Vectorcall", pointer, dispatch, given, count, keywords)
            api.decref(dispatch)
            builder.ret(result)

        kinds = self.fndesc.argtypes
        self._require(builder.icmp_signed("==", count, size(len(kinds))))
        self._require(cgutils.is_null(builder, keywords))
        values = [self._unbox(builder.load(builder.gep(given, [size(at)])), kind) for at, kind in enumerate(kinds)]
        status, result = self.context.call_conv.call_function(
            builder, self.func, self.fndesc.restype, kinds, values, attrs=("noinline",)
        )
        with builder.if_then(status.is_ok, likely=True):
            with builder.if_then(status.is_none):
                api.return_none()
            builder.ret(api.from_native_return(self._simplified_return_type(), result, self.get_env(api, builder)))
        self.context.call_conv.raise_error(builder, api, status)
        builder.ret(api.get_null_object())

    def _unbox(self, value: Any, kind: Any) -> Any:
        builder, api = self._builder, self._api
        if kind not in (types.int64, types.boolean):
            address = api.object_getattr(value, self._interned(kind.address_name))
            self._require(cgutils.is_not_null(builder, address))
            pointer = api.long_as_voidptr(address)
            api.decref(address)
            self._require(cgutils.is_not_null(builder, pointer))
            return builder.bitcast(pointer, self.context.get_value_type(kind))
        exact_type = api.get_c_object("PyLong_Type" if kind == types.int64 else "PyBool_Type")
        self._require(builder.icmp_unsigned("==", api.get_type(value), exact_type))
        overflow = cgutils.alloca_once(builder, cgutils.int32_t)
        number = self._call("PyLong_AsLongLongAndOverflow", ir.IntType(64), value, overflow)
        self._require(cgutils.is_null(builder, builder.load(overflow)))
        return self.context.cast(builder, number, types.int64, kind)

    def _interned(self, text: str) -> Any:
        """Made at the first call, since cached code can hold no address."""
        builder, api = self._builder, self._api
        kept = cgutils.add_global_variable(self.module, api.pyobj, "name")
        kept.linkage, kept.initializer = "internal", api.get_null_object()
        with builder.if_then(cgutils.is_null(builder, builder.load(kept)), likely=False):
            characters = self.context.insert_const_string(self.module, text)
            builder.store(self._call("PyUnicode_InternFromString", api.pyobj, characters), kept)
        return builder.load(kept)

    def _require(self, condition: Any) -> None:
        with self._builder.if_then(self._builder.not_(condition), likely=False):
            self._builder.branch(self._unusual)

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self._builder.call(cgutils.get_or_insert_function(self.module, kind, name), arguments)
