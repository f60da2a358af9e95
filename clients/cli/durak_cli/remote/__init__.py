"""The commands that talk to a running ladder."""
