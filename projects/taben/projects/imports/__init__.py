"""Bringing in what other programs wrote."""
