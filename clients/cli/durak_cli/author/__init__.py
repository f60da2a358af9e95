"""The commands with which an author starts, checks and debugs one bot."""
