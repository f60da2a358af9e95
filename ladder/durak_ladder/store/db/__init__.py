"""Defines the database's tables and migrations, and opens it on SQLite or PostgreSQL."""
