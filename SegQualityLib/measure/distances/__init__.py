"""Distances between two boundaries, on meshes and on the cells of one lattice."""
