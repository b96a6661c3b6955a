"""Global budgets of dry air, water and energy, through ten days of the baroclinic wave."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.driver import Model
from outpace.driver.loop.budgets import budgets
from validation.experiments import DAY, HOUR, area_mean, example, history
from validation.report import Check, Report, Results, significant

_SETTINGS = {"nx_tile": 24, "nz": 24, "dt_atmos": 3600, "n_split": 6, "days": 10}
WITHOUT_RAIN = {"non-hydrostatic": "energy_fixer", "hydrostatic": "hydrostatic_wave"}
_ROUND_OFF = 1e-12


def totals(model: Model) -> xr.Dataset:
    """Global means: the weight of dry air (Pa), water in it and fallen (mm), and energy (J/m2)."""
    now, fallen = budgets(model), 0.0
    if model.config.dycore_config.do_inline_mp:
        fallen = float(area_mean(model.to_dataset("accumulated_precipitation").to_dataarray()[0]))
    values = {"dry_air": now.dry_pressure, "water": now.water, "energy": now.energy}
    return xr.Dataset(values | {"fallen": fallen})


def _run(name: str, **overrides: object) -> xr.Dataset:
    return history(example(name, **_SETTINGS, **overrides), 6.0 * HOUR, totals)


RUNS = {
    "raining": partial(_run, "baroclinic_wave"),
    **{
        f"{mode} consv_te {share}": partial(_run, name, consv_te=share)
        for mode, name in WITHOUT_RAIN.items()
        for share in (0, 1)
    },
}


def mass_checks(name: str, run: xr.Dataset) -> list[Check]:
    """That dry air is conserved, and water too if there is any."""
    amounts = {"dry air": run.dry_air}
    if run.water[0] > 0.0:
        amounts["water, in the air or fallen"] = run.water + run.fallen
    return [
        Check(f"{name}: relative change of {what}", _drift(amount), most=_ROUND_OFF, digits=1)
        for what, amount in amounts.items()
    ]


def energy_check(mode: str, free: xr.Dataset, fixed: xr.Dataset) -> Check:
    """That the fixer returns what the numerics lose."""
    left = _drift(fixed.energy) / _drift(free.energy)
    return Check(f"{mode}: share of the energy's drift that `consv_te` leaves", left, most=0.1)


def _drift(amount: xr.DataArray) -> float:
    return float(np.abs(amount.values / amount.values[0] - 1.0).max())


def report(results: Results) -> Report:
    figure = Figure((11, 3.2), layout="constrained")
    residuals, water, energy = figure.subplots(1, 3)
    wet = results["raining"]
    days = wet.seconds / DAY
    for name, amount in (("dry air", wet.dry_air), ("water + fallen", wet.water + wet.fallen)):
        residuals.plot(days, amount / amount[0] - 1.0, label=name)
    residuals.set_title("relative change, with rain")
    for name, amount in (("in the air", wet.water - wet.water[0]), ("fallen", wet.fallen)):
        water.plot(days, amount, label=name)
    water.set_title("change of water (mm)")
    checks = [Check("raining: water fallen (mm)", float(wet.fallen[-1]), 0.01)]
    checks += mass_checks("raining", wet)

    table = [["dynamics", "`consv_te`", "mean gain of energy (W/m²)", "largest relative change"]]
    for mode, color in zip(WITHOUT_RAIN, ("C0", "C1"), strict=True):
        free, fixed = runs = [results[f"{mode} consv_te {share}"] for share in (0, 1)]
        for share, run in enumerate(runs):
            gain = run.energy - run.energy[0]
            label = f"{mode}, consv_te {share}"
            energy.plot(days, gain / 1e3, "-" if share else "--", color=color, label=label)
            rate = float(gain[-1] / run.seconds[-1])
            table.append([mode, str(share), significant(rate, 2), f"{_drift(run.energy):.1e}"])
        checks += [*mass_checks(f"{mode}, `consv_te` 1", fixed), energy_check(mode, free, fixed)]
    energy.set_title("change of energy (kJ/m²)")
    for panel in (residuals, water, energy):
        panel.set_xlabel("day")
        panel.legend(fontsize="small")
    return Report(figure, checks, table)
