"""Runs the games of one leg, without any clocks, streams, processes or bytes."""
