"""The pages that tell how to take part: the manual, the kits and the downloads."""
