"""What is kept and published. No Qt and no torch."""
