"""Transcriptions for publication, all derived from one record for each character."""
