"""Stand-ins for MPI in tests."""

from outpace.util.comms.local import LocalComm as DummyComm
from outpace.util.comms.null import NullComm
from outpace.util.errors import ConcurrencyError

__all__ = ["ConcurrencyError", "DummyComm", "NullComm"]
