"""Sums over the cases, for many resamples at once."""

import numpy as np


def product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first @ second`, without BLAS.

    On Windows and recent AMD processors, the OpenBLAS 0.3.34 in NumPy's wheels crashes on a product
    over a few hundred cases.
    """
    return np.einsum("ac,cb->ab", first, second, dtype=float)
