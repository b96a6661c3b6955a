"""An atmosphere of formulas, in the files that weather centres publish.

Its virtual temperature falls at 6.5 K/km. It turns as a solid body, in balance if the axis is the
Earth's, over one mountain.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

from outpace.util.planet import EARTH

TIME = np.datetime64("2025-01-15T00", "s")
HOUR = np.timedelta64(1, "h")
LEVELS = (100, 150, 200, 300, 400, 500, 600, 700, 850, 925, 1000)
SPEED, WARMEST, LAPSE_RATE = 20.0, 300.0, 0.0065
EXPONENT = LAPSE_RATE * EARTH.gas_constant / EARTH.gravity
UNITS = {"gh": "gpm", "t": "K", "u": "m s**-1", "v": "m s**-1", "q": "kg kg**-1", "sp": "Pa"}


def ground(lon, lat):
    nearness = np.sin(lat) * np.sin(0.6) + np.cos(lat) * np.cos(0.6) * np.cos(lon - 1.5)
    return 3000.0 * np.exp(8.0 * (nearness - 1.0))


def height_of_1000_hpa(lat):
    force = EARTH.radius * EARTH.rotation_rate * SPEED + 0.5 * SPEED**2
    return force / EARTH.gravity * (0.3 - np.sin(lat) ** 2)


def virtual_temperature(pressure):
    return WARMEST * (pressure / 1e5) ** EXPONENT


def height(lat, pressure):
    return height_of_1000_hpa(lat) + (WARMEST - virtual_temperature(pressure)) / LAPSE_RATE


def pressure_at(lat, z):
    return 1e5 * (1.0 - LAPSE_RATE * (z - height_of_1000_hpa(lat)) / WARMEST) ** (1.0 / EXPONENT)


def vapor(pressure):
    return 0.008 * (pressure / 1e5) ** 3


def eastward(lon, lat, tilt=0.0):
    return SPEED * (np.cos(lat) * np.cos(tilt) + np.sin(lat) * np.cos(lon) * np.sin(tilt))


def northward(lon, lat, tilt=0.0):
    return -SPEED * np.sin(lon) * np.sin(tilt) + 0.0 * lat


def dataset(spacing=7.5, tilt=0.0, lat=None, hybrid=None, time=TIME):
    """From the north, with ecCodes' names. `hybrid` has the interfaces' a and b."""
    lat = np.linspace(90, -90, round(180 / spacing) + 1) if lat is None else lat
    lon = np.arange(0, 360, spacing)
    x, y = np.radians(np.meshgrid(lon, lat))
    surface = pressure_at(y, ground(x, y))
    if hybrid is None:
        levels, pressure = np.array(LEVELS), 100.0 * np.array(LEVELS)[:, None, None] + 0.0 * x
    else:
        a, b = (0.5 * (ends[1:] + ends[:-1])[:, None, None] for ends in hybrid)
        levels, pressure = np.arange(len(a)) + 1, a + b * surface
    aloft = {
        "gh": height(y, pressure),
        "t": virtual_temperature(pressure) / (1.0 + EARTH.virtual_factor * vapor(pressure)),
        "u": eastward(x, y, tilt) + 0.0 * pressure,
        "v": northward(x, y, tilt) + 0.0 * pressure,
        "q": vapor(pressure),
    }
    dims = ("level", "latitude", "longitude")
    variables = {name: (dims, values, {"units": UNITS[name]}) for name, values in aloft.items()}
    variables["sp"] = (dims[1:], surface, {"units": "Pa"})
    variables["orog"] = (dims[1:], ground(x, y), {"units": "m"})
    return xr.Dataset(variables, {"level": levels, "latitude": lat, "longitude": lon, "time": time})


def write_grib(path, data, edition=2, *, pair_winds=False, pv=None, gaussian=None, **keys):
    """With `pair_winds`, `u` and `v` share a message, as in NCEP's files."""
    import eccodes

    lat, lon = data.latitude.values, data.longitude.values
    date, hour = str(data.time.values.astype("datetime64[h]")).replace("-", "").split("T")
    sample = f"regular_{'gg' if gaussian else 'll'}_pl_grib{edition}"
    template = eccodes.codes_grib_new_from_samples(sample)
    grid = {"Ni": len(lon), "Nj": len(lat), "jScansPositively": int(lat[1] > lat[0])}
    for axis, values in (("latitude", lat), ("longitude", lon)):
        grid[f"{axis}OfFirstGridPointInDegrees"] = float(values[0])
        grid[f"{axis}OfLastGridPointInDegrees"] = float(values[-1])
    grid["iDirectionIncrementInDegrees"] = float(lon[1] - lon[0])
    spacing = {"jDirectionIncrementInDegrees": float(abs(lat[1] - lat[0]))}
    grid |= {"N": gaussian} if gaussian else spacing
    for key, value in (grid | {"dataDate": int(date), "dataTime": 100 * int(hour)} | keys).items():
        eccodes.codes_set(template, key, value)
    if pv is not None:
        eccodes.codes_set(template, "PVPresent", 1)
        eccodes.codes_set_array(template, "pv", np.concatenate(pv))

    def message(name, kind, level, values):
        field = eccodes.codes_clone(template)
        for key, value in (("shortName", name), ("typeOfLevel", kind), ("bitsPerValue", 24)):
            eccodes.codes_set(field, key, value)
        if kind != "surface":
            eccodes.codes_set(field, "level", int(level))
        by_column = keys.get("jPointsAreConsecutive")
        eccodes.codes_set_values(field, values.ravel("F" if by_column else "C"))
        encoded = eccodes.codes_get_message(field)
        eccodes.codes_release(field)
        return encoded

    messages, kind = [], "isobaricInhPa" if pv is None else "hybrid"
    for position, level in enumerate(data.level.values):
        found = {
            name: message(name, kind, level, array.values[position])
            for name, array in data.items()
            if array.ndim == 3
        }
        if pair_winds:
            found["u"] = _joined(found["u"], found.pop("v"))
        messages += found.values()
    for name, array in data.items():
        if array.ndim == 2:
            messages.append(message(name, "surface" if pv is None else kind, 1, array.values))
    eccodes.codes_release(template)
    Path(path).write_bytes(b"".join(messages))
    return str(path)


def _joined(first, second):
    """One GRIB 2 message, in which sections 4 to 7 repeat."""
    start = 16
    while second[start + 4] != 4:
        start += int.from_bytes(second[start : start + 4])
    body = first[16:-4] + second[start:]
    return first[:8] + (16 + len(body)).to_bytes(8) + body


@functools.cache
def downloads():
    """The files that the manual has its reader download, by name."""
    with tempfile.TemporaryDirectory() as folder:
        return {"era5.nc": bytes(dataset(15.0).to_netcdf(engine="scipy"))} | {
            name: Path(write_grib(Path(folder, name), dataset(15.0, time=time))).read_bytes()
            for name, time in (("gfs.grib2", TIME), ("gfs_next_day.grib2", TIME + 24 * HOUR))
        }
