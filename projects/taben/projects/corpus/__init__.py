"""The texts that a user has added, indexed for finding parallels."""
