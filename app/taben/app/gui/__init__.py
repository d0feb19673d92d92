"""The window. The only Qt in Taben."""
