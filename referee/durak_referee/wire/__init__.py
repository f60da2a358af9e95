"""Writes turns and reads answers as bytes: protobuf messages for gRPC, or lines of text."""
