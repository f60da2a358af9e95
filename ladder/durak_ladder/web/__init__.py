"""The routes of the ladder's website."""
