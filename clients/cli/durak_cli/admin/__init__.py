"""The commands with which an organiser hosts a ladder and runs a contest."""
