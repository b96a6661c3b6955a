"""What an idealised case tells the model."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict

from outpace.fv3core.grid import VerticalGrid, built_in_levels
from outpace.fv3core.initial.atmosphere import Atmosphere
from outpace.fv3core.initial.layer import Layer
from outpace.fv3core.options import DynamicsOptions

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid


class Case(BaseModel):
    """An idealised experiment. The fields of a subclass are its options.

    A case gives its sizes for the Earth. On another planet, lengths on the sphere, heights and
    pressures grow by its `relative_radius`, `relative_height` and `relative_pressure`.

    Configurations are checked against these classes, so their modules must not import GT4Py.

    Attributes:
        test_case: FV3's number for the case, if it has one.
        on_plane: whether it needs the periodic plane rather than the sphere.
        rotates: False if it is meant for a grid from `Metrics.without_rotation`.
        dynamics: the `DynamicsOptions` that are part of the experiment.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    test_case: ClassVar[int | None] = None
    on_plane: ClassVar[bool] = False
    rotates: ClassVar[bool] = True
    dynamics: ClassVar[Mapping[str, Any]] = {}

    def levels(self, nz: int) -> VerticalGrid | None:
        """The case's own vertical grid on the Earth, or None if it takes any."""
        return None

    @abstractmethod
    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere | Layer:
        """The initial state on this process's patches."""


class ShallowCase(Case):
    """A case of the shallow-water model. Its depths and winds are the same on every planet."""

    dynamics: ClassVar[Mapping[str, Any]] = {"sw_dynamics": True}

    def levels(self, nz: int) -> VerticalGrid:
        return built_in_levels(nz)

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Layer:
        return self.layer(grid)

    @abstractmethod
    def layer(self, grid: "Grid") -> Layer:
        """The initial state on this process's patches."""
