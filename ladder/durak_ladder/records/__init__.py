"""Reads and writes record files, and filters, draws, reruns and analyses the games in them."""
