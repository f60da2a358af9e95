"""A compliance run: a few short matches that show whether a bot is fit for a ladder."""
