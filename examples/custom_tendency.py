"""Attach your own physics: a callback heats a patch of the tropics

A learned parameterisation or a nudging has the same form. It reads the state as an xarray Dataset,
and returns rates of change.
"""

import numpy as np

from outpace.driver import Model, config_from_dict, simulate

KELVIN_PER_DAY = 1.0 / 86400.0


def heat_source(model):
    air = model.to_dataset("pressure")
    across = np.exp(-(((air.lon - 180.0) / 20.0) ** 2) - (air.lat / 10.0) ** 2)
    upwards = np.exp(-(((air.pressure - 500.0e2) / 200.0e2) ** 2))
    return {"pt": 5.0 * KELVIN_PER_DAY * across * upwards}


stream = {"every": "6 hours", "variables": ["omga", "ua", "pt"], "pressure_levels": [250, 500, 850]}
config = config_from_dict(
    {
        "nx_tile": 24,
        "days": 2,
        "initialization": "steady_state",
        "output": {"heated": stream},
    }
)
model = Model(config)
model.add_callback(heat_source)
simulate(model, overwrite=True)

omega = model.to_dataset("omga").omga
strongest = omega.isel(omega.argmin(...))
print(f"The air rises fastest at {strongest.lon:.0f} E, {strongest.lat:.0f} N. To see it:")
print("outpace plot output/heated.nc omga --level 500")
