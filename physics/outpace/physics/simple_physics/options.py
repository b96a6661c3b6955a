"""The options of GFDL's simple physics, under the names of FV3's namelists."""

from typing import Any, Literal

from pydantic import Field

from outpace.physics.component import ComponentOptions


def _option(default: Any, description: str, **limits: Any) -> Any:
    return Field(default=default, description=description, **limits)


class RoughnessOptions(ComponentOptions):
    """Those of `ocean_rough_nml`."""

    rough_scheme: Literal["fixed", "charnock", "beljaars"] = _option("fixed", "The sea's roughness")
    roughness_mom: float = _option(5.8e-5, "`fixed`: for momentum (m)", gt=0.0)
    roughness_heat: float = _option(5.8e-5, "`fixed`: for heat (m)", gt=0.0)
    roughness_moist: float = _option(5.8e-5, "`fixed`: for vapour (m)", gt=0.0)
    roughness_min: float = _option(1.0e-6, "The least of the others (m)", gt=0.0)
    charnock: float = _option(0.032, "`charnock`: its constant", ge=0.0)
    zcoh1: float = _option(0.0, "`beljaars`: Charnock's constant for heat")
    zcoq1: float = _option(0.0, "`beljaars`: Charnock's constant for vapour")
    do_highwind: bool = _option(False, "`beljaars`: for momentum, follow Moon et al. (2007)")
    do_cap40: bool = _option(False, "Let that stop growing at a wind of 40 m/s")
    v10n: float = _option(17.5, "`do_highwind`: the wind at which `zcoh1` and `zcoq1` start (m/s)")
    v10m: float = _option(32.5, "`do_highwind`: the wind at which they act fully (m/s)")
    do_init: bool = _option(True, "In the first step, take the roughness from the wind")


class SimplePhysicsOptions(RoughnessOptions):
    """With those of `gfdl_sim_phys_nml`."""

    uniform_sst: bool = _option(True, "The sea has the temperature `sst0`")
    sst0: float = _option(302.15, "In K", ge=150.0, le=350.0, frozen=True)
    sst_type: int = _option(
        0, "Otherwise 1: that of the lowest air at the start; 0: 270.5 to 302.5 K, by latitude"
    )
    shift_n: float = _option(
        12.0, "The latitude of that profile's peak and of the mean sun (degrees)", frozen=True
    )
    mixed_layer: bool = _option(False, "The sea is a slab, which the fluxes warm and cool")
    ml_c0: float = _option(6.285e7, "Its heat capacity (J/m2/K)", gt=0.0)
    sst_restore_timescale: float = _option(
        5.0, "It returns to the prescribed temperature in this time (days); 0 for never", ge=0.0
    )

    gray_rad: bool = _option(False, "Grey radiation (Frierson et al. 2006)")
    diurnal_cycle: bool = _option(False, "The sun that warms a slab rises and sets")
    sw_abs: float = _option(0.0, "The share of sunlight that the clear air removes", ge=0.0, le=1.0)
    prog_low_cloud: bool = _option(True, "The model's low clouds shade the slab")
    low_cf0: float = _option(0.3, "Otherwise this share of the sky does", ge=0.0, le=1.0)
    cooling_rate: float = _option(
        0.0, "Without `gray_rad`: the troposphere's cooling at the equator (K/day)", frozen=True
    )
    do_t_strat: bool = _option(False, "With that cooling, relax the stratosphere")
    p_strat: float = _option(50.0e2, "Above this pressure (Pa)")
    t_strat: float = _option(200.0, "Towards this temperature (K)")
    tau_strat: float = _option(10.0, "In this time (days)", ge=0.0)
    strat_rad: bool = _option(False, "Heat the air above 100 hPa")
    heating_rate: float = _option(0.5, "By this at zero pressure (K/day)")

    do_mon_obkv: bool = _option(True, "Surface fluxes by Monin-Obukhov similarity")
    mo_t_fac: float = _option(1.0, "A factor on the flux of heat", ge=0.0)
    mo_u_mean: float = _option(0.0, "A wind that adds to the speed in those fluxes (m/s)")
    do_mo_fixed_cd: bool = _option(False, "Use `mo_cd` for all three drag coefficients")
    mo_cd: float = _option(1.5e-3, "See `do_mo_fixed_cd`", ge=0.0)
    fixed_sfc_htg: float = _option(0.0, "If not 0, the sea heats the lowest layer by this (K/s)")

    do_abl: bool = _option(False, "Diffuse the air of the boundary layer")
    abl_s_fac: float = _option(0.1, "The share of it that is the surface layer", gt=0.0, lt=1.0)
    tau_difz: float = _option(600.0, "Sets that diffusion without `do_mon_obkv` (s)", gt=0.0)
    zero_winds: bool = _option(False, "On a plane, relax each layer's mean wind to zero")
    tau_zero: float = _option(1.0, "In this time (days)", gt=0.0)

    @property
    def sea_follows_air(self) -> bool:
        """Whether the sea's temperature is prescribed by the air at the start."""
        return not self.uniform_sst and self.sst_type == 1

    @property
    def is_shaded_by_clouds(self) -> bool:
        """Whether the model's clouds have an effect, which they have only on a slab's sunlight."""
        return self.gray_rad and self.mixed_layer and self.prog_low_cloud
