"""The project file: sources, candidates, and a tree of steps, in SQLite."""
