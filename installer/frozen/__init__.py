"""The parts of `freeze`."""
