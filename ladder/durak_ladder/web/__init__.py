"""The arena's website, and pages that stand alone."""
