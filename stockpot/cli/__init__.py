"""The `stockpot` command and its subcommands."""
