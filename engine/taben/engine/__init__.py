"""Pixels and text in, candidates out. No Qt and no SQL."""
