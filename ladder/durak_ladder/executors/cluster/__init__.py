"""Plays matches on a Dask cluster. Only this package imports Dask."""
