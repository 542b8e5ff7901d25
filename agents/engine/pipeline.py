"""Numba's compiler, as it treats each method and helper of a program."""

from types import FunctionType

from llvmlite import binding
from numba.core import codegen, compiler
from numba.core.compiler import CompileResult

from agents.engine import mismatches
from agents.engine.sources import is_ours


def place(function: FunctionType, line: int | None = None) -> str:
    """Return where a fault is."""
    code = function.__code__
    return f"line {line or code.co_firstlineno} of {code.co_filename}, in {function.__name__}"


def reason(error: Exception) -> str:
    """Return the telling line of one of Numba's long messages."""
    lines = [line.strip(" ->") for line in str(error).splitlines()]
    telling = [line for line in lines if line and not line.startswith(("Failed in", "Resolution"))]
    return " ".join(telling[: 1 + telling[0].endswith(":")]) if telling else repr(error)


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


class Pipeline(compiler.Compiler):
    """Numba's compiler, which here also checks a user's function and notes where it fails."""

    def __init__(self, library: type, faults: list[str], *arguments: object) -> None:
        super().__init__(*arguments)
        self._library, self._faults = library, faults

    def compile_extra(self, function: FunctionType) -> CompileResult:
        """Compile one function."""
        self.state.library = self._library(self.state.targetctx.codegen(), function.__name__)
        if is_ours(function):
            return super().compile_extra(function)
        try:
            try:
                return super().compile_extra(function)
            finally:  # Even after a failure, as Numba gives no line for one that follows typing.
                if self.state.type_annotation:
                    mismatches.check(self.state.type_annotation)
        except Exception as error:
            line = getattr(getattr(error, "loc", None), "line", None)
            where = place(function, line)
            self._faults.append(f"{where}: {reason(error)}")
            raise
