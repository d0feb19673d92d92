"""The panels about the canvas. Each mirrors the session and the focus."""
