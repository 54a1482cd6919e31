"""Kernels of the family `boundary`."""
