"""Start from your own state: a cold dome collapses on the periodic plane

A case is a function from the grid to an `Atmosphere`. On the sphere, the `Sampler` has `lon` and
`lat` in place of `x` and `y`.
"""

import numpy as np

from outpace.driver import Model, config_from_dict, simulate
from outpace.fv3core import Atmosphere, Sampler

SURFACE_PRESSURE = 1000.0e2


def cold_dome(grid):
    cells = Sampler(grid)  # its arrays have the axes (patch, x, y, level)
    pressure = grid.vertical.layer_pressure(SURFACE_PRESSURE)
    stable_air = 300.0 * (pressure / SURFACE_PRESSURE) ** 0.19
    across = np.hypot(cells.x - 24.0e3, cells.y - 16.0e3) / 4.0e3
    upwards = (SURFACE_PRESSURE - pressure) / 200.0e2
    cooling = 10.0 * np.exp(-(across**2) - upwards**2)
    return Atmosphere(surface_pressure=SURFACE_PRESSURE, temperature=stable_air - cooling)


config = config_from_dict(
    {
        "nx_tile": 48,
        "ny_tile": 32,
        "nz": 40,
        "minutes": 15,
        "grid_config": {"config": {"grid_type": 4, "dx_const": 1000}},
        "dycore_config": {"adiabatic": True, "tau": 0},
        "output": {"cold_dome": {"every": "1 min", "variables": ["pt", "ua", "w"]}},
    }
)
model = Model(config, initial_state=cold_dome)
simulate(model, overwrite=True)

gust = model.to_dataset("ua").ua.isel(level=-1).max()
print(f"The outflow reaches {gust:.1f} m/s. To see it:")
print("outpace plot output/cold_dome.nc pt --to cold_dome.gif")
