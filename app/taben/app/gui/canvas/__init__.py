"""The rubbing on screen, and the tools that work on it."""
