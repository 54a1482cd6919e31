"""Kernels of the 2D mode. A point of the plane is a complex number, x + iy."""
