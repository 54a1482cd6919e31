"""Results as the scene's table nodes, and as people read and export them."""
