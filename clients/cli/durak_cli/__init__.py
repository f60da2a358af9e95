"""The `durak` command. Its flags and JSON are public, and its modules are not.

Each command is a function: its parameters are the flags, and its docstring is the help. `main`
lists them all. After a change to any help, `make docs` writes docs/commands.md again.
"""
