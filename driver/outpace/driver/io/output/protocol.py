"""What the time loop asks of each kind of output."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from outpace.driver.io.output.continuing import Policy


class Output(Protocol):
    """Every process makes every call, but for `survey` and `flush`, which rank 0 makes alone."""

    @property
    def paths(self) -> Sequence[Path]:
        """The files, stores or folders that no other run may write meanwhile."""

    @property
    def program(self) -> Any:
        """What must be compiled before the first step, by its method `compile`."""

    @property
    def is_due(self) -> bool:
        """Whether there is something to write after the last step."""

    def survey(self, policy: Policy) -> None:
        """Look at what is there, through `continuation`, and change nothing."""

    def begin(self) -> None:
        """Make the files or cut them back, and take up what a restart interrupted."""

    def observe(self) -> None:
        """Note the state after a step."""

    def write(self) -> None:
        """Add a time."""

    def unfinished(self) -> dict[str, np.ndarray]:
        """What a restart must keep of an interval that has begun."""

    def flush(self) -> None:
        """Wait until all that was written is on disk, as it must be before a restart is."""

    def close(self) -> None:
        """Remove what only the writing needed."""
