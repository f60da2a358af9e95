"""The `durak` command. Internal: its flags and output are the interface."""
