"""The exceptions of this package."""


class InvalidQuantityError(Exception):
    """A quantity is unknown, or not fit for the operation."""


class OutOfBoundsError(ValueError):
    """An operation reaches beyond a quantity's storage."""


class UnitsError(Exception):
    """Units that should agree do not."""


class ConcurrencyError(Exception):
    """A rank of a `LocalComm` received before the sender had its turn."""
