"""What several raters' shapes have in common, and how far they spread."""
