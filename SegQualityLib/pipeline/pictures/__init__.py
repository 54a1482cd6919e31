"""The slices that show a comparison's errors best."""
