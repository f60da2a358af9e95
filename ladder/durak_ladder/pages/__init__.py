"""Makes HTML from data. The website serves it, and commands write it to files.

Local commands use `rendering` and `standalone`, so those two must not import the store.
"""
