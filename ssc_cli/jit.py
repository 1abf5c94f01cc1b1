"""How kernels are compiled and cached, and a clock that leaves compiling out.

numba's cache notices edits to a kernel's own file only, so a kernel calls kernels of its own file only. Each is
also called with one set of types, which keeps the cache right when many processes fill it at once.
"""

import logging
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning: NaN marks a gap.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call and keep the machine code for later processes."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(OSError, RuntimeError):  # With nowhere to write, every process compiles for itself.
        try:
            compiled._cache = _QuickCache(function)
        except RuntimeError:  # Neither the install nor the home folder is writable.
            numba.config.CACHE_DIR = str(_private_temporary_folder())  # type: ignore[attr-defined]
            compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A part of a kernel: compiled into its callers, and never called from Python."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def _larger(typing_context: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind]))
        return builder.call(maximum, values, fastmath=("nnan", "nsz"))

    return first(first, first), generate


larger: Any = intrinsic(_larger)
"""In a kernel, the larger of two floats that are not NaN. A running maximum vectorises with it, and not with `max`."""


class _QuickCache(FunctionCache):
    """numba's cache, less its import of the whole compiler before a load: a quarter of a second in every process."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)


def _private_temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir()) / f"ssc-kernels-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:  # The cache is code: nobody else may write it.
        raise PermissionError(folder)
    return folder


class _CompilerWatch(event.Listener):
    """Adds up the time under numba's compiler lock, which covers both compiling and loading from the cache."""

    seconds = 0.0
    depth = 0

    def on_start(self, _: event.Event) -> None:
        if self.depth == 0:
            self.started = time.perf_counter()
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.perf_counter() - self.started


class _CompileNotice(event.Listener):
    """Says once why the process is waiting."""

    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("ssc").info("compiling the numerical kernels for this machine; later runs reuse them")

    def on_end(self, _: event.Event) -> None:
        pass


_watch = _CompilerWatch()
event.register("numba:compiler_lock", _watch)
event.register("numba:compile", _CompileNotice())


def clock() -> float:
    """Seconds from an arbitrary start, standing still while kernels compile or load."""
    return time.perf_counter() - _watch.seconds
