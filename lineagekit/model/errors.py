"""The exception for a user's mistake."""


class LineageError(Exception):
    """Something the user can put right. The message names the file, the cause and the cure."""
