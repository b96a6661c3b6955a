"""Running a bundled example, and measuring it on the way."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from outpace.driver import Model, RunError, load_config
from outpace.driver.io.output.regrid import Regridder
from outpace.fv3core import Atmosphere, Grid
from validation.archive import ROOT

DATA = ROOT / "validation" / "data"
MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
CUBE = ("tile", "y", "x")


def example(
    name: str, initial_state: Callable[[Grid], Atmosphere] | None = None, /, **overrides: object
) -> Model:
    """The model of `examples/<name>.yaml`, with keys changed as on the command line."""
    changes = [f"{key}={value}" for key, value in overrides.items()]
    config = load_config(ROOT / "examples" / f"{name}.yaml", changes)
    return Model(config, initial_state=initial_state)


def history(model: Model, interval: float, measure: Callable[[Model], xr.Dataset]) -> xr.Dataset:
    """Run to the configured end, measuring at the start and after every `interval` seconds.

    The result has the dimension `seconds`, and the size of the run as attributes.
    """
    config = model.config
    steps = round(interval / config.dt_atmos)
    model.compile()  # which also derives the diagnostic fields
    samples = [measure(model)]
    for _ in range(config.steps(model.start_time) // steps):
        model.step(steps)
        if not np.isfinite(model.state.temperature.view[:]).all():
            raise RunError(f"the run has blown up by step {model.step_number}")
        samples.append(measure(model))
    series = xr.concat(
        [sample.drop_vars("time", errors="ignore") for sample in samples],
        "seconds",
        coords="minimal",
        compat="override",
    )
    series.attrs = {"nx_tile": config.nx_tile, "nz": config.nz, "dt_atmos": config.dt_atmos}
    return series.assign_coords(seconds=steps * config.dt_atmos * np.arange(len(samples)))


def area_mean(values: xr.DataArray) -> xr.DataArray:
    """The mean over the cells, which is NaN if any of them is."""
    area = values.area.astype(np.float64)
    return (values * area).sum(area.dims, skipna=False) / area.sum()


def rms(values: xr.DataArray) -> xr.DataArray:
    """The root of the mean square over the cells."""
    return area_mean(values**2) ** 0.5


def on_lat_lon(values: xr.DataArray, spacing: float = 1.0) -> xr.DataArray:
    """A surface field of the cube, regridded for a map."""
    regrid = Regridder(values.lon.values, values.lat.values, spacing)
    return xr.DataArray(regrid(values.values), {"lat": regrid.lat, "lon": regrid.lon})
