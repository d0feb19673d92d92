"""The one exception whose message is written for users."""


class TabenError(Exception):
    """Something a user can put right. The message is one line and names the cause."""
