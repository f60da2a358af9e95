"""Bots' processes: starting, measuring, confining and ending them."""
