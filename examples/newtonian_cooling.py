"""Your own physics as stencils: the temperature relaxes towards a fixed value

Put this file beside a configuration, and name its class there:

    physics:
      - {type: "newtonian_cooling:NewtonianCooling", target: 240, time_scale: 10 days}
    output:
      cooled: {every: 1 day, variables: [pt, newtonian_heating, heat_received]}
"""

from gt4py.cartesian.gtscript import PARALLEL, computation, interval
from pydantic import Field as Option

from outpace.dsl import CELLS, Field, Real, stencil
from outpace.physics import Component, ComponentOptions, Duration, Variable


@stencil
def relax(temperature: Field, heating: Field, target: Real, time_scale: Real) -> None:
    with computation(PARALLEL), interval(...):
        heating = (target - temperature) / time_scale


class NewtonianCooling(Component):
    """dT/dt = (target - T) / time_scale. A tracer sums the heating along the air's path."""

    class Options(ComponentOptions):
        target: float = Option(250.0, gt=0, description="The temperature it tends to, in K")
        time_scale: Duration = Option("20 days", description="The e-folding time")

    variables = (Variable("newtonian_heating", "K s-1"),)
    tracers = (Variable("heat_received", "K", "heating that the air has had"),)
    changes = ("temperature", "heat_received")

    def __call__(self, air, tendencies, clock):
        heating, options = self.newtonian_heating, self.options
        relax(air.temperature, heating, options.target, options.time_scale, on=CELLS)
        tendencies.add(temperature=heating, heat_received=heating)
