"""Each process on its own, from the Fortran's state before it to that after it."""

import itertools
import json

import numpy as np
import pytest
import xarray as xr

from outpace.dsl import CELLS
from outpace.physics import MicrophysicsOptions
from outpace.physics.microphysics import (
    aggregation,
    freezing,
    melting,
    sedimentation,
    thermodynamics,
    vapor,
    warm_rain,
)
from outpace.physics.microphysics.air import Air
from outpace.physics.microphysics.collection import subgrid_range
from outpace.physics.microphysics.columns import Packing
from outpace.physics.microphysics.saturation import pressure_table
from outpace.physics.microphysics.step import Step
from outpace.util.planet import EARTH
from outpace.util.planet.constants import CV_VAPOR, T_FREEZE
from tests.reference import existing

SPECIES = {"qv": "vapor", "ql": "liquid", "qr": "rain", "qi": "ice", "qs": "snow", "qg": "graupel"}
SPEEDS = {"ice": "vti", "snow": "vts", "graupel": "vtg", "rain": "vtr"}
# A process that starts from a saturation deficit inherits the last bit of the temperature: about
# 2e-17 kg/kg, which was measured as 2e-13 of the rain.
TOLERANCE = 1e-12


class Trace:
    """The columns of a `GFDLMP_Trace.nc` on a Space."""

    def __init__(self, directory, backend):
        self.data = xr.load_dataset(existing(directory / "savepoints" / "GFDLMP_Trace.nc"))
        namelist = json.loads(existing(directory / "resolved.json").read_text())["gfdl_mp_nml"]
        self.packing = Packing(self.data.dp.shape, backend=backend, poison=True)
        self.space = self.packing.space
        tables = (self.space.table(pressure_table(over_ice)) for over_ice in (False, True))
        self.step = Step(MicrophysicsOptions(**namelist), float(self.data.dts), *tables)
        self.speeds = {species: self.load(name) for species, name in SPEEDS.items()}
        self.wind = sedimentation.Wind(*map(self.load, "uvw"))
        self.landed = self.space.array(CELLS.surface)

    def load(self, values):
        return self.packing.pack(np.asarray(self.data[values] if type(values) is str else values))

    def air(self, stage):
        state = self.data.sel(stage=stage)
        capacity = (
            1.0
            + state.qv * CV_VAPOR / EARTH.heat_capacity_at_constant_volume
            + (state.ql + state.qr) * thermodynamics.LIQUID_CAPACITY
            + (state.qi + state.qs + state.qg) * thermodynamics.ICE_CAPACITY
        )
        depth = -state.dz.values
        values = {
            "celsius": state.tz - T_FREEZE,
            "capacity": capacity,
            **{species: state[name] for name, species in SPECIES.items()},
            "dry_mass": state.dp,
            "gain": state.dp * sum(state[name] for name in SPECIES),  # so on top of the dry mass
            "density": state.den,
            "thinness": state.denfac,
            "depth": depth,
            "base": np.cumsum(depth[:, ::-1], axis=1)[:, ::-1] - depth,
            "spread": state.h_var,
            "droplets": (state.ccn * state.den).isel(z=-1),
        }
        return Air(
            CELLS,
            gravity=EARTH.gravity,
            **{name: self.load(array) for name, array in values.items()},
        )

    def assert_close(self, array, expected, what, offset=0.0):
        expected = np.asarray(expected)
        ours = self.packing.unpack(array) + offset
        limit = TOLERANCE * np.abs(expected).max()
        np.testing.assert_allclose(ours, expected, rtol=0.0, atol=limit, err_msg=what)

    def processes(self):
        """By the Fortran's name, each as a function of the air."""
        step, speeds = self.step, self.speeds
        meltable = sedimentation.melting_per_kelvin(self.air("start"))
        ice = self.air("pifr")
        ice_range = subgrid_range(ice, ice.ice, with_slope=True)

        def melt(species):
            arguments = step, species, speeds[species], meltable, self.landed
            return lambda air: sedimentation.melt_on_the_way(air, *arguments)

        def fall(species):
            arguments = step, species, speeds[species], self.wind, self.load("dp"), self.landed
            return lambda air: sedimentation.fall(air, *arguments)

        return {
            **{f"sedi_melt_{name}": melt(SPECIES[name]) for name in ("qi", "qs", "qg")},
            **{f"terminal_fall_{name}": fall(SPECIES[name]) for name in ("qi", "qs", "qg", "qr")},
            "prevp": lambda air: warm_rain.evaporate_rain(air, step),
            "pracw": lambda air: warm_rain.rain_collects_liquid(air, step),
            "praut": lambda air: warm_rain.liquid_becomes_rain(air, step),
            "pimlt": lambda air: melting.melt_ice(air, step),
            "pifr": lambda air: freezing.freeze_to_ice_and_snow(air, step),
            "psmlt": lambda air: melting.melt_snow(air, step, speeds),
            "pgmlt": lambda air: melting.melt_graupel(air, step, speeds),
            "psaci": lambda air: aggregation.snow_collects_ice(air, step),
            "psaut": lambda air: aggregation.ice_becomes_snow(air, step, ice_range),
            "pgaci": lambda air: aggregation.graupel_collects_ice(air, step),
            "psacr_pgfr": lambda air: freezing.freeze_rain(air, step, speeds),
            "pgacs": lambda air: aggregation.graupel_collects_snow(air, step, speeds),
            "pgaut": lambda air: aggregation.snow_becomes_graupel(air, step),
            "pgacw_pgacr": lambda air: freezing.rime_graupel(air, step, speeds),
            "pinst": lambda air: vapor.adjust_instantly(air, step),
            "pcond_pevap": lambda air: vapor.condense(air, step),
            "pcomp": freezing.freeze_to_ice,
            "pwbf": lambda air: None,  # switched off
            "pbigg": lambda air: freezing.freeze_droplets(air, step),
            "pidep_pisub": lambda air: vapor.deposit_on_ice(air, step),
            "psdep_pssub": lambda air: vapor.deposit_on_snow(air, step),
            "pgdep_pgsub": lambda air: vapor.deposit_on_graupel(air, step),
        }


@pytest.fixture(params=["c12_moist", "periodic_bubble"])
def trace(request, reference_root, backend):
    return Trace(reference_root / request.param, backend)


def test_each_process_matches_the_fortran(trace):
    processes = trace.processes()
    stages = trace.data.stage.values.tolist()
    assert set(stages) == {"start", *processes}
    for before, stage in itertools.pairwise(stages):
        air = trace.air(before)
        processes[stage](air)
        expected = trace.data.sel(stage=stage)
        trace.assert_close(air.celsius, expected.tz, f"temperature after {stage}", T_FREEZE)
        for name, species in SPECIES.items():
            trace.assert_close(getattr(air, species), expected[name], f"{species} after {stage}")
    for name, component in zip("uvw", trace.wind, strict=True):
        trace.assert_close(component, trace.data[f"{name}_sed"], f"{name} after sedimentation")


def test_fall_speeds_match_the_fortran(trace):
    for species, name in SPEEDS.items():
        air = trace.air("terminal_fall_qg" if species == "rain" else "start")
        speed = sedimentation.fall_speed(air, trace.step.options, species)
        trace.assert_close(speed, trace.data[name], f"speed of {species}")


@pytest.mark.parametrize(("over_ice", "number"), [(False, 0), (True, 2)])
def test_saturation_tables_match_the_fortran(over_ice, number, reference_root):
    tables = xr.load_dataset(existing(reference_root / "c12_moist/savepoints/GFDLMP_Tables.nc"))
    pressure, rise = np.split(pressure_table(over_ice), 2)
    np.testing.assert_allclose(pressure, tables[f"table{number}"], rtol=1e-13)
    np.testing.assert_allclose(
        rise / pressure, tables[f"des{number}"] / pressure, atol=1e-13, rtol=0
    )
