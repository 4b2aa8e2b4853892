"""Subcommands of `vmg`. Each has `add_arguments` and `run`, and imports the library only when it runs."""
