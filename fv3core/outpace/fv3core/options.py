"""The numerical options of the dynamical core, under FV3's names."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from outpace.util.planet import EARTH, Planet
from outpace.util.planet.water import CLOUD_FRACTION

#: The implemented values of each option that selects a scheme.
CHOICES: dict[str, tuple[int, ...]] = {
    "hord_mt": (5, 6, 8, 10),
    "hord_vt": (5, -5, 6, 8, 10),
    "hord_tm": (5, -5, 6, 8, 10),
    "hord_dp": (5, -5, 6, 8, 10),
    "hord_tr": (5, -5, 6, 8, 10),
    "kord_mt": (8, 9, 10, 11),
    "kord_wz": (8, 9, 10, 11),
    "kord_tm": (-8, -9, -10, -11, 8, 9, 10, 11),
    "kord_tr": (8, 9, 10, 11),
    "nwat": (0, 6),
}

#: FV3 options that are accepted only at the value that turns their feature off.
UNIMPLEMENTED: Mapping[str, bool | float] = {
    "adj_mass_vmr": 0,
    "beta": 0.0,
    "breed_vortex_inline": False,
    "check_negative": False,
    "consv_checker": False,
    "d2bg_zq": 0.0,
    "do_aerosol": False,
    "do_cosp": False,
    "do_diss_est": False,
    "do_f3d": False,
    "do_fast_phys": False,
    "fast_tau_w_sec": 0.0,
    "fv_sg_adj_weak": -1,
    "hybrid_z": False,
    "inline_q": False,
    "no_dycore": False,
    "q_split": 0,
    "remap_te": False,
    "use_logp": False,
    "use_old_omega": True,
}

#: FV3 options that cannot change the answer, in the Fortran either.
WITHOUT_EFFECT = frozenset(
    {
        "fill_wz",
        "lim_fac",
        "m_split",
        "remap_t",
        "reproduce_sum",
        "smag2d",
        "te_err",
        "tw_err",
    }
)

#: What the Fortran takes for an option that a namelist omits, where that is not our default.
FORTRAN_DEFAULTS: Mapping[str, bool | float] = {
    "hydrostatic": True,
    "n_split": 0,
    "a_imp": 0.75,
    "hord_mt": 10,
    "hord_vt": 10,
    "hord_tm": 10,
    "hord_dp": 10,
    "kord_mt": 8,
    "kord_wz": 8,
    "kord_tm": -8,
    "kord_tr": 8,
    "nord": 1,
    "d4_bg": 0.16,
    "d2_bg_k1": 4.0,
    "d2_bg_k2": 2.0,
    "dddmp": 0.0,
    "d_ext": 0.02,
    "do_vort_damp": False,
    "vtdm4": 0.0,
    "d_con": 0.0,
    "delt_max": 1.0,
    "tau": 0.0,
    "rf_fast": False,
    "fill": False,
    "z_tracer": False,
    "nwat": 3,
    "dnats": 0,
    "phys_hydrostatic": True,
    "do_strat_hs_forcing": True,
}

#: What `sw_dynamics` implies, unless it is set.
SHALLOW_WATER_DEFAULTS: Mapping[str, bool | float] = {
    **{"hydrostatic": True, "adiabatic": True, "use_cond": False, "moist_kappa": False},
    **{"nwat": 0, "n_sponge": 0, "d_ext": 0.0, "d_con": 0.0, "tau": 0.0},
}

_FASTEST_WAVE = 350.0  # m/s, in the Earth's air
_LEAST_ENERGY_FIX = 0.001


class DynamicsOptions(BaseModel):
    """The numerics of FV3's `fv_core_nml`, `fv_thermo_nml`, `integ_phys_nml` and `sim_phys_nml`.

    The defaults are a stable non-hydrostatic set-up for a moist atmosphere.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    hydrostatic: bool = Field(default=False, description="Keep every column in hydrostatic balance")
    k_split: int = Field(default=1, ge=1, description="Vertical remaps per time step")
    n_split: int = Field(
        default=0,
        ge=0,
        description="Acoustic steps per remap; 0 chooses from the grid and time step",
    )
    z_tracer: bool = Field(default=True, description="Choose the tracer substeps level by level")

    a_imp: float = Field(
        default=1.0,
        gt=0.5,
        le=1.0,
        description="Off-centring of the vertical solver, above 0.5; 1 is fully implicit",
    )
    p_fac: float = Field(
        default=0.05,
        ge=0.0,
        lt=1.0,
        description="Least pressure, as a fraction of the hydrostatic one",
    )
    p_ref: float = Field(
        default=EARTH.reference_pressure,
        gt=0.0,
        description="Surface pressure of reference profiles (Pa); by default the planet's",
    )

    hord_mt: int = Field(default=6, description="Advection scheme for momentum")
    hord_vt: int = Field(default=6, description="Advection scheme for vorticity and vertical wind")
    hord_tm: int = Field(
        default=6, description="Advection scheme for potential temperature and height"
    )
    hord_dp: int = Field(default=6, description="Advection scheme for mass")
    hord_tr: int = Field(default=8, description="Advection scheme for tracers")

    kord_mt: int = Field(default=9, description="Remapping scheme for horizontal wind")
    kord_wz: int = Field(default=9, description="Remapping scheme for vertical wind")
    kord_tm: int = Field(
        default=-9,
        description="Remapping scheme for heat: if negative, of temperature in log pressure; "
        "if positive, of potential temperature in pressure",
    )
    kord_tr: int = Field(default=9, description="Remapping scheme for tracers")
    fill: bool = Field(default=True, description="Fill negative tracer values from the same column")
    fill_dp: bool = Field(
        default=False,
        description="Refill a layer that has thinned to 1% of its reference mass from the next",
    )

    nord: int = Field(
        default=3, ge=0, le=3, description="Divergence damping is of order 2 (nord + 1); 0 to 3"
    )
    d4_bg: float = Field(default=0.15, ge=0.0, le=1.0, description="High-order divergence damping")
    d2_bg: float = Field(default=0.0, ge=0.0, le=1.0, description="Second-order divergence damping")
    dddmp: float = Field(default=0.5, ge=0.0, description="Smagorinsky-type divergence damping")
    d_ext: float = Field(
        default=0.0,
        ge=0.0,
        le=0.25,
        description="Damping of the column's mean divergence, if hydrostatic",
    )
    do_vort_damp: bool = Field(default=True, description="Damp vorticity, mass, heat and height")
    vtdm4: float = Field(default=0.06, ge=0.0, le=1.0, description="Strength of `do_vort_damp`")
    nord_tr: int = Field(
        default=0, ge=0, le=2, description="Tracer damping is of order 2 (nord_tr + 1)"
    )
    trdm2: float = Field(
        default=0.0,
        ge=0.0,
        le=1.0,
        description="Strength of the tracer damping, which on the sphere needs `z_tracer` off",
    )

    d_con: float = Field(
        default=1.0, ge=0.0, description="Share of damped kinetic energy that becomes heat"
    )
    delt_max: float = Field(default=0.002, ge=0.0, description="Limit on that heating (K/s)")
    ke_bg: float = Field(default=0.0, description="Background production of heat (m2/s3)")
    convert_ke: bool = Field(
        default=False, description="Heat all levels, even without `do_vort_damp`"
    )
    prevent_diss_cooling: bool = Field(default=False, description="Let damping heat but never cool")
    consv_te: float = Field(
        default=0.0,
        le=1.0,
        description="Share of the energy lost in a step that returns as heat; if negative, a "
        "fixed gain in W/m2",
    )
    consv_am: bool = Field(
        default=False,
        description="Return the angular momentum that a step has lost, as a solid-body rotation",
    )

    n_sponge: int = Field(
        default=1,
        description="Layers of subgrid mixing; a negative value turns off the sponge layers",
    )
    d2_bg_k1: float = Field(
        default=0.2, ge=0.0, description="Second-order damping of the top layer"
    )
    d2_bg_k2: float = Field(
        default=0.1, ge=0.0, description="Second-order damping of the second layer"
    )
    hiwpp: bool = Field(
        default=False,
        description="As the Fortran built with `HIWPP`: thinner top layers in most generated "
        "levels, and a sponge that damps vorticity and mass by `vtdm4`",
    )
    tau: float = Field(default=10.0, description="Rayleigh damping time (days); on if positive")
    rf_cutoff: float = Field(default=3000.0, description="Rayleigh damping acts above this (Pa)")
    rf_fast: bool = Field(default=True, description="Apply Rayleigh damping in every acoustic step")
    is_ideal_case: bool = Field(
        default=False,
        description="Allow a top sponge weaker than 0.01, and without `rf_fast` damp towards "
        "the initial wind",
    )
    nf_omega: int = Field(
        default=1, ge=0, description="Smoothing passes over the pressure velocity; none on a plane"
    )

    nwat: int = Field(default=6, description="Water species: 0, or vapour and five condensates")
    adiabatic: bool = Field(default=False, description="Vapour has no effect on the density of air")
    use_cond: bool = Field(
        default=True, description="Condensate adds to the weight of air; false if hydrostatic"
    )
    moist_kappa: bool = Field(
        default=True, description="Heat capacity depends on the water content; false if hydrostatic"
    )
    dnats: int | None = Field(
        default=None,
        ge=0,
        description="The last `dnats` tracers are not advected; by default a final `cld_amt`",
    )
    dnrts: int = Field(
        default=-1, description="The last `dnrts` tracers are not remapped; if negative, as `dnats`"
    )

    do_intermediate_phys: bool = Field(
        default=True, description="Run the moist physics that follows each remap, if `nwat` is 6"
    )
    do_inline_mp: bool = Field(default=False, description="Run the microphysics after each remap")
    do_sat_adj: bool = Field(default=False, description="Adjust to saturation after each remap")

    fv_sg_adj: int = Field(
        default=-1, description="Time scale of subgrid mixing (s); on if positive"
    )
    sg_cutoff: float = Field(
        default=-1.0,
        description="If positive, that mixing reaches down to this pressure (Pa), whatever "
        "`n_sponge` is",
    )
    phys_hydrostatic: bool = Field(
        default=False, description="Physics heats at constant pressure instead of constant volume"
    )
    do_held_suarez: bool = Field(default=False, description="Held and Suarez's relaxation and drag")
    do_strat_hs_forcing: bool = Field(
        default=False, description="Give that forcing a stratosphere and mesosphere above 100 hPa"
    )
    do_reed_sim_phys: bool = Field(
        default=False, description="Reed and Jablonowski's boundary layer, over a sea at 29 C"
    )

    open_ridge: Literal["schaer_mountain", "sheared_ridge"] | None = Field(
        default=None,
        description="As FV3 does, continue this case's ridge beyond the plane's ends; by default "
        "in those cases",
    )
    sw_dynamics: bool = Field(
        default=False, description="Run the shallow-water model; on by default in its cases"
    )
    sw_wave_forcing: float = Field(
        default=0.0, description="Height of a wave that rises in shallow water's bottom (m)"
    )
    sw_solid_body: bool = Field(
        default=False, description="Only carry shallow water around the axis, once in 12 days"
    )

    def on_planet(self, planet: Planet) -> Self:
        """These options, with the planet's reference pressure as `p_ref` unless that was given."""
        if "p_ref" in self.model_fields_set or self.p_ref == planet.reference_pressure:
            return self
        return self.model_copy(update={"p_ref": planet.reference_pressure})

    def with_acoustic_steps(
        self,
        nx_tile: int,
        dt: float,
        stretch_factor: float = 1.0,
        *,
        spacing: tuple[float, float] | None = None,
        planet: Planet = EARTH,
    ) -> Self:
        """These options, with FV3's choice of `n_split` for this grid and step if it is 0.

        `spacing` is the size of a cell along x and y, in m, if the grid is a plane. FV3's choice is
        for the Earth; a smaller planet, or air in which sound is faster, gets more steps.
        """
        if self.n_split > 0:
            return self
        if spacing is not None:
            needed = 2.0 * _FASTEST_WAVE * abs(dt) / math.hypot(*spacing)
        else:
            if self.hydrostatic:
                at_two_degrees = 5 if nx_tile < 119 else 6
            else:
                at_two_degrees = 6 if nx_tile < 45 else 7 if nx_tile < 90 else 8
            needed = at_two_degrees * abs(dt) * 4.0 * nx_tile / (1800.0 * 180.0)
            needed /= planet.relative_radius
        needed *= max(1.0, _sound_speed(planet) / _sound_speed(EARTH))
        per_step = max(1, _nearest(needed + 0.49))
        n_split = _nearest(per_step / self.k_split * stretch_factor + 0.5)
        return self.model_copy(update={"n_split": n_split})

    def advected(self, tracer_names: tuple[str, ...]) -> tuple[str, ...]:
        """The tracers that move with the horizontal wind."""
        if self.dnats is None:
            return tracer_names[:-1] if tracer_names[-1:] == (CLOUD_FRACTION,) else tracer_names
        return _all_but_last(tracer_names, self.dnats, "dnats")

    def remapped(self, tracer_names: tuple[str, ...]) -> tuple[str, ...]:
        """The tracers that are remapped in the vertical."""
        if self.dnrts < 0:
            return self.advected(tracer_names)
        return _all_but_last(tracer_names, self.dnrts, "dnrts")

    @property
    def calls_inline_physics(self) -> bool:
        """Whether moist physics follows each remap."""
        return self.nwat == 6 and self.do_intermediate_phys

    @property
    def has_sponge(self) -> bool:
        """Whether the top layers are damped more. As in FV3, `sg_cutoff` overrides `n_sponge`."""
        return self.n_sponge >= 0 or (self.fv_sg_adj > 0 and self.sg_cutoff > 0.0)

    @property
    def has_rayleigh_damping(self) -> bool:
        """Whether `tau` can act on any layer."""
        return self.tau > 0.0 and self.rf_cutoff > 0.0

    @property
    def damps_external_mode(self) -> bool:
        """Whether `d_ext` acts."""
        return self.hydrostatic and self.d_ext > 0.0

    @property
    def fixes_energy(self) -> bool:
        """Whether `consv_te` acts. As in FV3, adiabatic non-hydrostatic air needs `use_cond`."""
        is_heated = self.hydrostatic or self.use_cond or not self.adiabatic
        return abs(self.consv_te) > _LEAST_ENERGY_FIX and is_heated

    @model_validator(mode="before")
    @classmethod
    def _default_to_hydrostatic_thermodynamics(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and values.get("sw_dynamics") in (True,):
            return {**SHALLOW_WATER_DEFAULTS, **values}
        if isinstance(values, Mapping) and values.get("hydrostatic") in (True,):
            return {"use_cond": False, "moist_kappa": False, **values}
        return values

    @model_validator(mode="before")
    @classmethod
    def _refuse_unimplemented(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        refused = [
            f"{name} = {values[name]} is not implemented; set it to {off}"
            for name, off in UNIMPLEMENTED.items()
            if values.get(name, off) != off
        ]
        if refused:
            raise ValueError("; ".join(refused))
        return {
            name: value
            for name, value in values.items()
            if name not in UNIMPLEMENTED and name not in WITHOUT_EFFECT
        }

    @field_validator(*CHOICES)
    @classmethod
    def _is_implemented(cls, value: int, info: ValidationInfo) -> int:
        choices = CHOICES[str(info.field_name)]
        if value not in choices:
            listed = ", ".join(map(str, choices))
            raise ValueError(
                f"{info.field_name} = {value} is not implemented; choose from {listed}"
            )
        return value

    @model_validator(mode="after")
    def _suit_shallow_water(self) -> Self:
        if self.sw_dynamics and (self.nwat != 0 or not self.hydrostatic):
            raise ValueError("sw_dynamics needs hydrostatic true and nwat 0; leave them out")
        for name in ("sw_wave_forcing", "sw_solid_body"):
            if getattr(self, name) and not self.sw_dynamics:
                raise ValueError(f"{name} needs sw_dynamics")
        if self.sw_solid_body and self.sw_wave_forcing:
            raise ValueError("sw_solid_body fixes the flow, so sw_wave_forcing cannot act")
        return self

    @model_validator(mode="after")
    def _are_consistent(self) -> Self:
        for name in ("use_cond", "moist_kappa"):
            if self.hydrostatic and getattr(self, name):
                raise ValueError(f"{name} is not implemented for hydrostatic dynamics; turn it off")
        if self.do_reed_sim_phys and self.adiabatic:
            raise ValueError("do_reed_sim_phys evaporates water, so adiabatic must be off")
        if self.moist_kappa and not self.use_cond:
            raise ValueError("moist_kappa needs use_cond; turn both on or moist_kappa off")
        for name in ("d2_bg_k1", "d2_bg_k2"):
            if self.has_sponge and getattr(self, name) > 1.0:
                raise ValueError(
                    f"{name} = {getattr(self, name)} makes the sponge unstable; "
                    "set it to 0.2 or less"
                )
        return self


def _sound_speed(planet: Planet) -> float:
    """In m/s, at a temperature of 1 K."""
    return math.sqrt(planet.gas_constant / (1.0 - planet.kappa))


def _nearest(value: float) -> int:
    """The nearest integer to a positive value, with halves rounded up."""
    return math.floor(value + 0.5)


def _all_but_last(names: tuple[str, ...], count: int, option: str) -> tuple[str, ...]:
    if count > len(names):
        raise ValueError(f"{option} = {count}, but there are only {len(names)} tracers")
    return names[: len(names) - count]
