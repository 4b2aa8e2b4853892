"""The one exception that is meant for users' eyes."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class FootageError(UserError):
    """One media file is unusable. A library goes on without it, if it has others."""
