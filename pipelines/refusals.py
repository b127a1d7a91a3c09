class Refused(Exception):
    """An action that cannot be done. Its text is for the user, in their language."""


class Conflict(Exception):
    """The draft has changed since the page that wants to change it was loaded."""
