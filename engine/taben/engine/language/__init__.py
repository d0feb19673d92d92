"""The character language model: what stands in a place, given the characters on both sides."""
