"""Writes turns and reads answers as protobuf bytes. Tests compare this with the generated code."""
