"""Decoding, encoding, tone and compositing. Free of torch."""
