"""What a hosted ladder keeps: its database and its bots' files."""
