"""The exception for what a user can mend."""


class MonitorError(Exception):
    """Its message names a cause and a remedy, and is shown without a traceback."""
