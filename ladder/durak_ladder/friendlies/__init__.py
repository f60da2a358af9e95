"""Unrated games between a visitor to the website and bots."""
