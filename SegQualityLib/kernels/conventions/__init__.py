"""Kernels that repeat how other tools measure."""
