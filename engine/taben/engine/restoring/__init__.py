"""What goes to a restorer and what comes back, and how a page is divided among requests."""
