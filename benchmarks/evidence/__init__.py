"""Measures of restoring from evidence. Each takes a folder of labelled pages, which `pages.py` describes."""
