"""One module for each family of formats, with `decode(reading) -> Decoded`.

These run in the process that `isolation` starts.
"""
