"""Comparisons among several raters, and their consensus."""
