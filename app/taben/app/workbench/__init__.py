"""The open project and the worker process. No widgets and no torch."""
