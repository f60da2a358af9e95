"""The bridge: an ordinary client, which plays for a program that reads and writes lines."""
