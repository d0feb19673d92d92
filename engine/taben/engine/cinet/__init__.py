"""CINet: restores one character, guided by its structure."""
