"""Numba's compiler, without the steps that kernels and their parts do not need.

The names that this relies on are private. Where one has changed, the step is taken after all.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_NEEDLESS = "WithLifting", "InlineClosureLikes", "NopythonRewrites"
"""For `with` blocks, closures and expressions of whole arrays, which no kernel has."""


class KernelCompiler(Compiler):
    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            pipeline.passes[:] = [
                own for own in pipeline.passes if own[0].__name__ not in _NEEDLESS
            ]
        return pipelines


class PartCompiler(KernelCompiler):
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        if all(hasattr(JITCodeLibrary, name) for name in _PartLibrary.relies_on):
            library = _PartLibrary(target.codegen(), "part")
        super().__init__(typing, target, library, *others)


class _PartLibrary(JITCodeLibrary):
    """An inlined part is only ever copied into kernels, and is optimised and assembled there."""

    relies_on = "_finalized", "_finalize_specific", "_get_module_for_linking"

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Which keeps a copy.
        for function in self.get_defined_functions():
            function.linkage = "available_externally"
        super()._finalize_specific()
