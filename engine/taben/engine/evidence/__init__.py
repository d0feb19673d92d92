"""What a reading or a restoration rests on: other rubbings, the traces, and the stone's own characters."""
