"""A segment's separate pieces, and which of them match."""
