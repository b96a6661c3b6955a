"""The stencils that derive output from the state. A time mean runs them after every step."""

from gt4py.cartesian.gtscript import BACKWARD, FORWARD, PARALLEL, computation, exp, interval, log

from outpace.dsl import (
    Field,
    Field64,
    Int,
    IntProfile,
    Real,
    Real64,
    Surface,
    Surface64,
    Table,
    stencil,
)
from outpace.physics.microphysics.saturation import saturation
from outpace.util.planet.constants import T_FREEZE

SUM, MINIMUM, MAXIMUM = 0, 1, 2


@stencil
def integrate_columns(
    thickness: Field,
    height_thickness: Field,
    surface_geopotential: Surface,
    pressure: Field,
    log_pressure: Field,
    exner: Field,
    height: Field,
    top_pressure: Real,
    gravity: Real,
    kappa: Real,
) -> None:
    """Hydrostatic pressure from the top down, and height from the ground up, on interfaces."""
    with computation(FORWARD):
        with interval(0, 1):
            pressure = top_pressure
        with interval(1, None):
            pressure = pressure[0, 0, -1] + thickness[0, 0, -1]
    with computation(BACKWARD):
        with interval(-1, None):
            height = surface_geopotential / gravity
        with interval(0, -1):
            height = height[0, 0, 1] - height_thickness
    with computation(PARALLEL), interval(...):
        log_pressure = log(pressure)
        exner = exp(kappa * log_pressure)


@stencil
def centre_in_layers(
    thickness: Field,
    interface_log_pressure: Field,
    interface_height: Field,
    pressure: Field,
    log_pressure: Field,
    height: Field,
) -> None:
    with computation(PARALLEL), interval(...):
        pressure = thickness / (interface_log_pressure[0, 0, 1] - interface_log_pressure)
        log_pressure = log(pressure)
        height = 0.5 * (interface_height + interface_height[0, 0, 1])


@stencil
def interpolate_to_pressure(
    q: Field,
    log_pressure: Field,
    surface_pressure: Surface,
    result: Surface,
    log_target: Real,
    least_surface_pressure: Real,
    missing: Real,
) -> None:
    """Linearly in log pressure, constant beyond the outer levels, and missing below the ground."""
    with computation(FORWARD):
        with interval(0, 1):
            result = q
        with interval(1, None):
            above = log_pressure[0, 0, -1]
            if surface_pressure < least_surface_pressure:
                result = missing
            elif log_target > above:
                weight = min((log_target - above) / (log_pressure - above), 1.0)
                result = q[0, 0, -1] + weight * (q - q[0, 0, -1])


@stencil
def reduce_to_sea_level(
    temperature: Field,
    log_pressure: Field,
    height: Field,
    result: Surface,
    lapse_rate: Real,
    gravity: Real,
    gas_constant: Real,
) -> None:
    """On interfaces. Fortran FV3: `get_pressure_given_height`, for a height of zero.

    Below the ground, the air takes the temperature that the lowest layer's would have reached
    half-way down. Where the ground lies under sea level, the pressure is interpolated.
    """
    with computation(BACKWARD):
        with interval(-1, None):
            mean_temperature = temperature[0, 0, -1] + 0.5 * lapse_rate * height[0, 0, -1]
            result = exp(log_pressure + gravity * height / (gas_constant * mean_temperature))
        with interval(0, -1):
            below = height[0, 0, 1]
            rise = log_pressure[0, 0, 1] - log_pressure
            if below <= 0.0 and height > 0.0:
                result = exp(log_pressure + rise * height / (height - below))


@stencil
def circulation_per_area(
    u: Field, v: Field, u_length: Surface, v_length: Surface, inverse_area: Surface, result: Field
) -> None:
    """A cell's mean relative vorticity, by Stokes's theorem. Fortran FV3: `get_vorticity`."""
    with computation(PARALLEL), interval(...):
        along_x = u * u_length - u[0, 1, 0] * u_length[0, 1]
        along_y = v[1, 0, 0] * v_length[1, 0] - v * v_length
        result = (along_x + along_y) * inverse_area


@stencil
def percent_of_saturation(
    vapor: Field,
    temperature: Field,
    thickness: Field,
    height_thickness: Field,
    table: Table,
    level: IntProfile,
    result: Field,
    gravity: Real,
) -> None:
    with computation(PARALLEL), interval(...):
        density = -thickness / (gravity * height_thickness)
        celsius = temperature - T_FREEZE
        result = 100.0 * vapor / saturation(celsius, density, table, level)


@stencil
def weigh_column(tracer: Field, thickness: Field, result: Surface, gravity: Real) -> None:
    with computation(FORWARD):
        with interval(0, 1):
            result = tracer * thickness / gravity
        with interval(1, None):
            result += tracer * thickness / gravity


@stencil
def add(total: Field, part: Field) -> None:
    with computation(PARALLEL), interval(...):
        total += part


@stencil
def add_scaled(total: Surface, part: Surface64, factor: Real64) -> None:
    with computation(FORWARD), interval(0, 1):
        total += factor * part


@stencil
def fold(total: Field64, value: Field, operation: Int) -> None:
    """Add a step's value to a statistic."""
    with computation(PARALLEL), interval(...):
        if operation == SUM:
            total += value
        elif value < total if operation == MINIMUM else value > total:
            total = value


@stencil
def fold_surface(total: Surface64, value: Surface, operation: Int) -> None:
    """As `fold`. A value that is missing once stays missing."""
    with computation(FORWARD), interval(0, 1):
        if operation == SUM or value != value:
            total += value
        elif value < total if operation == MINIMUM else value > total:
            total = value
