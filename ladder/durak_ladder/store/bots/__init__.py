"""Stores bots: their versions, files and logs, and the uploads that wait."""
