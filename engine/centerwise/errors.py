"""Errors meant for the user. Their text may quote cell values, so it is shown and never logged."""


class CenterwiseError(Exception):
    """Parent of every error whose message names a cause and a remedy."""


class InputError(CenterwiseError):
    """The file or the specification cannot be analyzed as it stands."""


class FitError(CenterwiseError):
    """The data hold too little information for the model that was asked for."""
