"""The database itself: its tables, its migrations, and how SQLite or PostgreSQL is opened."""
