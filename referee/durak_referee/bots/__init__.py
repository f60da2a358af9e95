"""Turns a BOT argument or an upload into a `BotSpec`, and that into a command line."""
