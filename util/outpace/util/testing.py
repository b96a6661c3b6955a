"""Stand-ins for MPI in tests."""

from outpace.util.errors import ConcurrencyError
from outpace.util.parallel.comms.local import LocalComm as DummyComm
from outpace.util.parallel.comms.null import NullComm

__all__ = ["ConcurrencyError", "DummyComm", "NullComm"]
