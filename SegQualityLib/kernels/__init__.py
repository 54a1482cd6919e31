"""Numba kernels: arrays in, arrays out, no GIL held."""
