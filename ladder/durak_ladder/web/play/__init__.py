"""Lets a visitor play an unrated game, called a friendly, against the ladder's bots."""
