"""Characters: their structure and their glyphs. Free of torch."""
