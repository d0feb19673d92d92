"""What the window asks in windows of their own."""
