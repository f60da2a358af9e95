"""A bot's files: from a BOT argument or an upload to a `BotSpec` and a command line."""
