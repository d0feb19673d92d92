"""Scoring restorations against intact originals."""
