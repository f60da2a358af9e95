# The folders hold bots, which would start to play if they were imported for doctests.
collect_ignore_glob = ["*/*.py", "make.py"]
