"""Keeps a ladder's ratings up to date as its matches finish."""
