"""Starts, measures, confines and ends processes."""
