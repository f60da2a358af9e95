"""Makes HTML from data. The website serves it, and commands write it to files."""
