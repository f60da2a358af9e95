"""An author's own pages, under /me."""
