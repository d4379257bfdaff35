"""BLAS and LAPACK routines that run without the GIL.

SciPy's Python wrappers hold the GIL, which would put the folds in single file. Its Cython
interface exports the same routines as C pointers, and ctypes releases the GIL around a call.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from ridged.compute.arrays import Floats

_BLOCK = 64  # no routine here wants a wider panel

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def _routine(name: str) -> Callable[..., None]:
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    return ctypes.CFUNCTYPE(None)(_capsule_pointer(capsule, _capsule_name(capsule)))


def _pointer(argument: bytes | int | Floats) -> object:
    if isinstance(argument, np.ndarray):
        assert argument.flags.f_contiguous
        assert argument.dtype == np.float64
        return ctypes.c_void_p(argument.ctypes.data)
    return ctypes.byref(ctypes.c_int(argument)) if isinstance(argument, int) else argument


def _call(name: str, *arguments: bytes | int | Floats) -> int:
    """Call LAPACK on column-major float64 arrays, and return its trailing INFO."""
    info = ctypes.c_int()
    _routine(name)(*map(_pointer, arguments), ctypes.byref(info))
    assert info.value >= 0, f"{name} refused argument {-info.value}"
    return info.value


def _column_major(symmetric: Floats) -> Floats:
    return symmetric if symmetric.flags.f_contiguous else np.ascontiguousarray(symmetric).T


def add_upper_product(total: Floats, block: Floats) -> None:
    """Add block · blockᵀ to the upper triangle of `total`. Both are row-major."""
    (size, depth), one = block.shape, np.ones(1)
    arguments = (b"L", b"T", size, depth, one, block.T, depth, one, total.T, size)
    _routine("dsyrk")(*map(_pointer, arguments))


def triangular_factor(matrix: Floats) -> Floats:
    """R of a QR factorisation."""
    rows, columns = matrix.shape
    factor, work = np.array(matrix, order="F"), np.empty(_BLOCK * columns)
    _call("dgeqrf", rows, columns, factor, rows, np.empty(columns), work, work.size)
    return np.triu(factor[:columns])


def inverse(symmetric: Floats) -> Floats | None:
    """The inverse by Cholesky, or None unless positive definite. Overwrites its argument."""
    size, factor = len(symmetric), _column_major(symmetric)
    if _call("dpotrf", b"L", size, factor, size) or _call("dtrtri", b"L", b"N", size, factor, size):
        return None
    root = np.triu(factor.T)
    return root @ root.T


def tridiagonalise(symmetric: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """A = QTQᵀ: Q's reflectors and their scales, then T's diagonal and off-diagonal.

    Overwrites its argument.
    """
    size, reflectors = len(symmetric), _column_major(symmetric)
    diagonal, off, scales = np.empty(size), np.empty(size - 1), np.empty(size - 1)
    work = np.empty(_BLOCK * size)
    _call("dsytrd", b"L", size, reflectors, size, diagonal, off, scales, work, work.size)
    return reflectors, scales, diagonal, off


def rotate(reflectors: Floats, scales: Floats, matrix: Floats, *, transpose: bool) -> Floats:
    """Q·matrix or Qᵀ·matrix, for the Q of `tridiagonalise`."""
    rows, columns = matrix.shape
    result = np.array(matrix, order="F")
    work = np.empty(_BLOCK * (columns + _BLOCK + 1) if columns > 1 else 1)  # a vector: unblocked
    mode = (b"L", b"L", b"T" if transpose else b"N")
    _call("dormtr", *mode, rows, columns, reflectors, rows, scales, result, rows, work, work.size)
    return result
