"""The commands that read record files."""
