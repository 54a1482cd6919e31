"""The `segquality` command: one file for each subcommand."""
