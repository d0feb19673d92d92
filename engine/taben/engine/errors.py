"""The exceptions whose messages are written for users."""


class TabenError(Exception):
    """Something a user can put right. The message is one line and names the cause."""


class EncodingError(TabenError):
    """A text file is not in the encoding that it was read in."""
