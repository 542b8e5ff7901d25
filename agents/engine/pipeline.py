"""Numba's compiler, as it treats each method and helper of a program."""

from types import FunctionType

from llvmlite import binding
from numba.core import codegen, compiler, inline_closurecall, ir, types
from numba.core.compiler import CompileResult
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.typed_passes import NopythonTypeInference

from agents.engine import guards, mismatches
from agents.engine.sources import is_ours

_UNTOLD = "Numba fails on something here, and does not say what"


def place(function: FunctionType, line: int | None = None) -> str:
    """Return where a fault is."""
    code = function.__code__
    return f"line {line or code.co_firstlineno} of {code.co_filename}, in {function.__name__}"


def reason(error: Exception) -> str:
    """Return the telling line of one of Numba's long messages."""
    if "setitem(readonly array" in str(error):
        return mismatches.READ_ONLY
    if isinstance(error, AttributeError) and error.name == "args":  # Numba has no form for `+=`.
        return f"{mismatches.READ_ONLY}, and one of whole numbers only by whole numbers"
    lines = [line.strip(" ->") for line in str(error).splitlines()]
    telling = [line for line in lines if line and not line.startswith(("Failed in", "Resolution"))]
    return " ".join(telling[: 1 + telling[0].endswith(":")]) if telling else _UNTOLD


class Whole(codegen.JITCodeLibrary):
    """Machine code, with all that it inlines."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.enable_object_caching()

    def _optimize_final_module(self) -> None:
        """Leave out Numba's first round, which is for references: we count next to none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class Apart(Whole):
    """The machine code of a `seldom` method, which kernels share and call by name."""

    def _get_module_for_linking(self) -> binding.ModuleRef:
        self._ensure_finalized()
        return binding.parse_assembly(str(self._codegen._create_empty_module(self.name)))


def called_by(library: codegen.CodeLibrary) -> dict[Apart, None]:
    """Return what a library calls by name, directly or not, each after its own."""
    found: dict[Apart, None] = {}
    for inner in dict.fromkeys(library._linking_libraries):
        found |= called_by(inner) | ({inner: None} if isinstance(inner, Apart) else {})
    return found


class Inlined(codegen.JITCodeLibrary):
    """Code that only goes into its caller. To optimise and emit it too would triple the wait."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


@register_pass(mutates_CFG=False, analysis_only=False)
class _AfterTyping(FunctionPass):
    """Our checks and changes, which must come before Numba fuses steps on arrays."""

    _name = "after_typing"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: compiler.StateDict) -> bool:
        is_users = not is_ours(state.func_id.func)
        if is_users:
            mismatches.check(state)
            guards.add_guards(state)
        _keep_assigned_arrays(state)
        return is_users


def _keep_assigned_arrays(state: compiler.StateDict) -> None:
    """Let an array reach a table as it is. Numba would pass it off as one of the table's type."""
    for step, signature in list(state.calltypes.items()):
        if isinstance(step, ir.SetAttr) and isinstance(signature.args[1], types.Array):
            del state.calltypes[step]
            state.calltypes[step] = types.none(signature.args[0], state.typemap[step.value.name])


class Pipeline(compiler.Compiler):
    """Numba's compiler, which here also checks a user's function and notes where it fails."""

    def __init__(self, library: type, faults: list[str], *arguments: object) -> None:
        super().__init__(*arguments)
        self._library, self._faults = library, faults

    def define_pipelines(self) -> list[PassManager]:
        """Return Numba's passes, and one of our own."""
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_AfterTyping, NopythonTypeInference)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: FunctionType) -> CompileResult:
        """Compile one function."""
        self.state.library = self._library(self.state.targetctx.codegen(), function.__name__)
        if is_ours(function):
            return super().compile_extra(function)
        # This shortcut would make the list in `np.array(q)` the array itself. Numba's lock is held.
        shortcut = inline_closurecall.enable_inline_arraycall
        inline_closurecall.enable_inline_arraycall = False
        try:
            return super().compile_extra(function)
        except Exception as error:
            line = getattr(getattr(error, "loc", None), "line", None)
            where = place(function, line)
            self._faults.append(f"{where}: {reason(error)}")
            raise
        finally:
            inline_closurecall.enable_inline_arraycall = shortcut
