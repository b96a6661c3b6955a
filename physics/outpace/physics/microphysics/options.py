"""Options of the GFDL microphysics, with the names and defaults of FV3's `gfdl_mp_nml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

Positive = Annotated[float, Field(gt=0.0)]
NonNegative = Annotated[float, Field(ge=0.0)]
Fraction = Annotated[float, Field(ge=0.0, le=1.0)]
Kelvin = Annotated[float, Field(ge=0.0, le=400.0)]
Shape = Annotated[float, Field(gt=0.0, le=50.0)]
Decades = Annotated[float, Field(ge=-100.0, le=100.0)]
SpeedExponent = Annotated[float, Field(ge=0.0, le=4.0)]


def _option(default: float, description: str) -> Any:
    return Field(default=default, description=description)


def _only_default(value: int, info: ValidationInfo) -> int:
    name = str(info.field_name)
    field = MicrophysicsOptions.model_fields[name]
    if value != field.default:
        raise ValueError(
            f"{name} = {value} is not implemented: leave it at {field.default} "
            f"({name}: {field.description})"
        )
    return value


FixedSwitch = Annotated[bool, AfterValidator(_only_default)]
FixedChoice = Annotated[int, AfterValidator(_only_default)]


class _Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Stepping(_Group):
    mp_time: Positive = _option(150.0, "A step has floor(dt / mp_time) substeps (s)")
    ntimes: Annotated[int, Field(ge=1)] = _option(1, "Fewest substeps in a step")
    do_warm_rain_mp: bool = _option(False, "No ice forms, and water stays liquid down to t_min")
    fix_negative: bool = _option(True, "Fill negative water from other species first")


class _Sedimentation(_Group):
    do_sedi_uv: bool = _option(True, "Falling water carries horizontal momentum")
    do_sedi_w: bool = _option(True, "Falling water carries vertical momentum")
    do_sedi_heat: bool = _option(True, "Falling water carries heat")
    do_sedi_melt: bool = _option(True, "Frozen water melts in the warm layers that it crosses")
    const_vi: bool = _option(False, "Cloud ice falls at vi_fac m/s")
    const_vs: bool = _option(False, "Snow falls at vs_fac m/s")
    const_vg: bool = _option(False, "Graupel falls at vg_fac m/s")
    const_vr: bool = _option(False, "Rain falls at vr_fac m/s")
    vi_fac: NonNegative = _option(1.0, "Factor on the fall speed of cloud ice")
    vs_fac: NonNegative = _option(1.0, "Factor on the fall speed of snow")
    vg_fac: NonNegative = _option(1.0, "Factor on the fall speed of graupel")
    vr_fac: NonNegative = _option(1.0, "Factor on the fall speed of rain")
    vi_max: NonNegative = _option(0.5, "Largest fall speed of cloud ice (m/s)")
    vs_max: NonNegative = _option(5.0, "Largest fall speed of snow (m/s)")
    vg_max: NonNegative = _option(8.0, "Largest fall speed of graupel (m/s)")
    vr_max: NonNegative = _option(12.0, "Largest fall speed of rain (m/s)")


class _Particles(_Group):
    n0r_sig: Positive = _option(8.0, "Rain's intercept is n0r_sig * 10**n0r_exp (m-4)")
    n0s_sig: Positive = _option(3.0, "Snow's intercept is n0s_sig * 10**n0s_exp (m-4)")
    n0g_sig: Positive = _option(4.0, "Graupel's intercept is n0g_sig * 10**n0g_exp (m-4)")
    n0r_exp: Decades = _option(6.0, "See n0r_sig")
    n0s_exp: Decades = _option(6.0, "See n0s_sig")
    n0g_exp: Decades = _option(6.0, "See n0g_sig")
    mur: Shape = _option(1.0, "Shape of rain's gamma distribution; 1 is exponential")
    mus: Shape = _option(1.0, "Shape of snow's gamma distribution")
    mug: Shape = _option(1.0, "Shape of graupel's gamma distribution")
    alinr: Positive = _option(842.0, "A raindrop of diameter D falls at alinr * D**blinr")
    alins: Positive = _option(4.8, "A snowflake falls at alins * D**blins")
    aling: Positive = _option(1.0, "Graupel falls at aling * D**bling times its drag factor")
    blinr: SpeedExponent = _option(0.8, "See alinr")
    blins: SpeedExponent = _option(0.25, "See alins")
    bling: SpeedExponent = _option(0.5, "See aling")


class _WarmRain(_Group):
    irain_f: Literal[0, 1] = _option(0, "Autoconversion with (0) or without (1) subgrid spread")
    z_slope_liq: bool = _option(True, "The spread of cloud water includes its vertical slope")
    ccn_o: Positive = _option(90.0, "Cloud droplets over ocean (cm-3)")
    ccn_l: Positive = _option(270.0, "Cloud droplets over land (cm-3)")
    rthresh: NonNegative = _option(10.0e-6, "Droplet radius at which rain starts to form (m)")
    c_paut: NonNegative = _option(0.55, "Efficiency of autoconversion to rain")
    c_pracw: NonNegative = _option(0.8, "Efficiency of rain collecting cloud water")
    tau_revp: NonNegative = _option(0.0, "Time scale of rain evaporation; 0 for none (s)")


class _Ice(_Group):
    z_slope_ice: bool = _option(True, "The spread of cloud ice includes its vertical slope")
    tice_mlt: Kelvin = _option(273.16, "Cloud ice melts above this temperature (K)")
    tau_imlt: Positive = _option(1200.0, "Time scale of cloud ice melting (s)")
    tau_smlt: Positive = _option(900.0, "Time scale of snow melting (s)")
    tau_gmlt: Positive = _option(600.0, "Time scale of graupel melting (s)")
    tau_i2s: Positive = _option(1000.0, "Time scale of cloud ice becoming snow (s)")
    ql_mlt: NonNegative = _option(2.0e-3, "Melted ice beyond this cloud water is rain (kg/kg)")
    qs_mlt: NonNegative = _option(1.0e-6, "Melted snow beyond this cloud water is rain (kg/kg)")
    qi0_crt: NonNegative = _option(1.0e-4, "Cloud ice beyond this becomes snow (kg/m3)")
    qs0_crt: NonNegative = _option(1.0e-3, "Snow beyond this becomes graupel (kg/m3)")
    c_psacw: NonNegative = _option(1.0, "Efficiency of snow collecting cloud water")
    c_psaci: NonNegative = _option(0.05, "Efficiency of snow collecting cloud ice")
    c_psacr: NonNegative = _option(1.0, "Efficiency of snow collecting rain")
    c_pracs: NonNegative = _option(1.0, "Efficiency of rain collecting snow")
    c_pgacw: NonNegative = _option(1.0, "Efficiency of graupel collecting cloud water")
    c_pgaci: NonNegative = _option(0.05, "Efficiency of graupel collecting cloud ice")
    c_pgacr: NonNegative = _option(1.0, "Efficiency of graupel collecting rain")
    c_pgacs: NonNegative = _option(0.01, "Efficiency of graupel collecting snow")
    fi2s_fac: Fraction = _option(1.0, "Largest share of cloud ice that one process makes snow")
    fi2g_fac: Fraction = _option(1.0, "Largest share of cloud ice that one process makes graupel")
    fs2g_fac: Fraction = _option(1.0, "Largest share of snow that one process makes graupel")


class _Vapor(_Group):
    tau_l2v: Positive = _option(300.0, "Time scale of cloud water evaporation (s)")
    rh_fac_evap: NonNegative = _option(10.0, "How much dry air hastens that evaporation")
    do_cond_timescale: bool = _option(False, "Cloud water condenses gradually, not at once")
    tau_v2l: float = _option(150.0, "Time scale of that condensation (s)")
    rh_fac_cond: float = _option(10.0, "How much supersaturation hastens it")
    rh_inc: Fraction = _option(0.25, "Clouds vanish at a humidity below 1 - spread - rh_inc")
    t_min: Kelvin = _option(178.0, "All vapor is deposited below this temperature (K)")
    t_sub: Kelvin = _option(184.0, "Nothing sublimates below this temperature (K)")
    qi_lim: NonNegative = _option(1.0, "Factor on the cloud ice that nucleation may make")
    is_fac: NonNegative = _option(0.2, "Onset of cloud ice sublimation above t_sub (1/K)")
    ss_fac: NonNegative = _option(0.2, "Onset of snow sublimation above t_sub (1/K)")
    gs_fac: NonNegative = _option(0.2, "Onset of graupel sublimation above t_sub (1/K)")


class _FastAdjustment(_Group):
    tau_r2g: Positive = _option(900.0, "Fast adjustment: time scale of rain freezing (s)")
    tau_l2r: Positive = _option(900.0, "Fast adjustment: time scale of rain forming (s)")
    ql0_max: NonNegative = _option(2.0e-3, "Fast adjustment: most cloud water (kg/kg)")
    qi0_max: NonNegative = _option(1.0e-4, "Fast adjustment: most cloud ice (kg/m3)")


class _CloudFraction(_Group):
    do_qa: bool = _option(True, "Diagnose the cloud fraction")
    icloud_f: Literal[0, 1, 2, 3] = _option(
        0, "0: uniform spread of total water; 1: that, per moist mass; 2: binary; 3: one-sided"
    )
    dw_land: NonNegative = _option(0.20, "Relative subgrid spread of water at 100 km, land")
    dw_ocean: NonNegative = _option(0.10, "Relative subgrid spread of water at 100 km, ocean")
    rh_thres: NonNegative = _option(0.75, "No cloud below this relative humidity")
    cld_min: Fraction = _option(0.05, "Smallest cloud fraction where there is condensate")
    f_dq_p: NonNegative = _option(1.0, "Factor on the spread above the mean")
    f_dq_m: NonNegative = _option(1.0, "Factor on the spread below the mean")
    rad_rain: bool = _option(True, "Rain counts as cloud")
    rad_snow: bool = _option(True, "Snow counts as cloud")
    rad_graupel: bool = _option(True, "Graupel counts as cloud, if snow does")


class _Fixed(_Group):
    """Switches of which only the default is implemented."""

    sedflag: FixedChoice = _option(1, "Sedimentation scheme")
    ifflag: FixedChoice = _option(1, "Fall speed formula of cloud ice")
    inflag: FixedChoice = _option(1, "Ice nucleation scheme")
    igflag: FixedChoice = _option(3, "Ice generation scheme")
    vdiffflag: FixedChoice = _option(1, "Speed difference in collection")
    nconds: FixedChoice = _option(1, "Passes of condensation")
    rewflag: FixedChoice = _option(1, "Effective radius of cloud water")
    reiflag: FixedChoice = _option(5, "Effective radius of cloud ice")
    rerflag: FixedChoice = _option(1, "Effective radius of rain")
    resflag: FixedChoice = _option(1, "Effective radius of snow")
    regflag: FixedChoice = _option(1, "Effective radius of graupel")
    radr_flag: FixedChoice = _option(1, "Reflectivity of rain")
    rads_flag: FixedChoice = _option(1, "Reflectivity of snow")
    radg_flag: FixedChoice = _option(1, "Reflectivity of graupel")
    do_hail: FixedSwitch = _option(False, "Hail in place of graupel")
    do_wbf: FixedSwitch = _option(False, "Wegener-Bergeron-Findeisen process")
    do_subgrid_proc: FixedSwitch = _option(True, "Condensation and deposition")
    do_evap_timescale: FixedSwitch = _option(True, "Gradual evaporation of cloud water")
    delay_cond_evap: FixedSwitch = _option(False, "Condensation in the last remapping step only")
    use_rhc_cevap: FixedSwitch = _option(False, "Humidity cap on cloud evaporation")
    use_rhc_revap: FixedSwitch = _option(False, "Humidity cap on rain evaporation")
    prog_ccn: FixedSwitch = _option(False, "Droplet number from a tracer")
    prog_cin: FixedSwitch = _option(False, "Ice number from a tracer")
    do_psd_water_fall: FixedSwitch = _option(False, "Falling cloud water")
    do_psd_ice_fall: FixedSwitch = _option(False, "Ice fall speed from its size distribution")
    do_psd_water_num: FixedSwitch = _option(False, "Droplet number from its size distribution")
    do_psd_ice_num: FixedSwitch = _option(False, "Ice number from its size distribution")
    do_new_acc_water: FixedSwitch = _option(False, "Size-resolved collection of cloud water")
    do_new_acc_ice: FixedSwitch = _option(False, "Size-resolved collection of cloud ice")
    do_cld_adj: FixedSwitch = _option(False, "Pressure dependence of the cloud fraction")
    cp_heating: FixedSwitch = _option(False, "Heating at constant pressure")
    fast_fr_mlt: FixedSwitch = _option(True, "Freezing and melting in the fast adjustment")
    fast_dep_sub: FixedSwitch = _option(True, "Deposition in the fast adjustment")
    liq_ice_combine: FixedSwitch = _option(False, "One effective radius for each phase")
    snow_grauple_combine: FixedSwitch = _option(True, "One effective radius for snow and graupel")
    do_mp_diag: FixedSwitch = _option(False, "Particle diagnostics")
    consv_checker: FixedSwitch = _option(False, "Printed conservation checks")


def _inert(default: float, needs: str) -> Any:
    return _option(default, f"No effect without {needs}")


_HAIL = "do_hail"
_DROPLETS = "a size distribution of cloud water"
_CRYSTALS = "a size distribution of cloud ice"
_RADII = "effective radii"


class _Inert(_Group):
    """Parameters of code that the fixed switches leave out, in FV3 as well."""

    n0h_sig: float = _inert(4.0, _HAIL)
    n0h_exp: float = _inert(4.0, _HAIL)
    muh: float = _inert(1.0, _HAIL)
    alinh: float = _inert(1.0, _HAIL)
    blinh: float = _inert(0.5, _HAIL)
    n0w_sig: float = _inert(1.1, _DROPLETS)
    n0w_exp: float = _inert(41.0, _DROPLETS)
    muw: float = _inert(6.0, _DROPLETS)
    alinw: float = _inert(3.0e7, _DROPLETS)
    blinw: float = _inert(2.0, _DROPLETS)
    n0i_sig: float = _inert(1.3, _CRYSTALS)
    n0i_exp: float = _inert(18.0, _CRYSTALS)
    mui: float = _inert(3.35, _CRYSTALS)
    alini: float = _inert(7.0e2, _CRYSTALS)
    blini: float = _inert(1.0, _CRYSTALS)
    const_vw: bool = _inert(False, "do_psd_water_fall")
    vw_fac: float = _inert(1.0, "do_psd_water_fall")
    vw_max: float = _inert(0.01, "do_psd_water_fall")
    tau_wbf: float = _inert(300.0, "do_wbf")
    rhc_cevap: float = _inert(0.85, "use_rhc_cevap")
    rhc_revap: float = _inert(0.85, "use_rhc_revap")
    sed_fac: float = _inert(1.0, "sedflag 4")
    te_err: float = _inert(1.0e-5, "consv_checker")
    tw_err: float = _inert(1.0e-8, "consv_checker")
    xr_a: float = _inert(0.25, "the Xu-Randall cloud fraction")
    xr_b: float = _inert(100.0, "the Xu-Randall cloud fraction")
    xr_c: float = _inert(0.49, "the Xu-Randall cloud fraction")
    rh_inr: float = _inert(0.25, "a minimum rain evaporation")
    c_praci: float = _inert(1.0, "rain collecting cloud ice")
    beta: float = _inert(1.22, _RADII)
    rewfac: float = _inert(1.0, _RADII)
    reifac: float = _inert(1.0, _RADII)
    rewmin: float = _inert(5.0, _RADII)
    rewmax: float = _inert(15.0, _RADII)
    reimin: float = _inert(10.0, _RADII)
    reimax: float = _inert(150.0, _RADII)
    rermin: float = _inert(15.0, _RADII)
    rermax: float = _inert(10000.0, _RADII)
    resmin: float = _inert(150.0, _RADII)
    resmax: float = _inert(10000.0, _RADII)
    regmin: float = _inert(150.0, _RADII)
    regmax: float = _inert(10000.0, _RADII)


UNIMPLEMENTED, WITHOUT_EFFECT = tuple(_Fixed.model_fields), tuple(_Inert.model_fields)


class MicrophysicsOptions(
    _Inert,
    _Fixed,
    _CloudFraction,
    _FastAdjustment,
    _Vapor,
    _Ice,
    _WarmRain,
    _Particles,
    _Sedimentation,
    _Stepping,
):
    """Every key of FV3's `gfdl_mp_nml`. A value that is not implemented is refused by name."""

    @model_validator(mode="after")
    def _can_condense(self) -> Self:
        for name in ("tau_v2l", "rh_fac_cond"):
            if self.do_cond_timescale and getattr(self, name) <= 0.0:
                raise ValueError(f"do_cond_timescale needs a positive {name}")
        return self

    def substeps(self, dt: float) -> int:
        """Number of equal substeps in a step of `dt` seconds."""
        return max(self.ntimes, int(dt / min(dt, self.mp_time)))
