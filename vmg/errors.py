"""The one exception that is meant for users' eyes."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
