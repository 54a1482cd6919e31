"""Passes over a mesh, and the search for its nearest triangles."""
