"""A Fortran namelist as one flat record."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, Self

GROUPS = ("main_nml", "coupler_nml", "fv_core_nml", "gfdl_cloud_microphysics_nml")

_ZERO = (
    "npx npy npz ntiles dt_atmos k_split n_split m_split nwat nord grid_type icloud_f irain_f "
    "hord_mt hord_vt hord_tm hord_dp hord_tr kord_mt kord_wz kord_tr kord_tm"
)
_ZERO_REAL = (
    "a_imp beta p_fac d4_bg d2_bg dddmp d_ext d2_bg_k1 d2_bg_k2 tau rf_cutoff vtdm4 d_con "
    "delt_max ke_bg consv_te"
)
_OFF = (
    "hydrostatic do_vort_damp z_tracer fill do_sat_adj do_qa rf_fast convert_ke do_skeb adiabatic "
    "breed_vortex_inline do_f3d inline_q use_logp check_negative regional tintqs prog_ccn const_vi "
    "const_vs const_vg const_vr do_sedi_heat de_ice use_ppm dycore_only"
)
_ON = (
    "use_old_omega moist_phys rad_graupel rad_snow rad_rain do_sedi_w sedi_transport fast_sat_adj "
    "fix_negative z_slope_ice z_slope_liq"
)
DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(_ZERO.split(), 0),
    **dict.fromkeys(_ZERO_REAL.split(), 0.0),
    **dict.fromkeys(_OFF.split(), False),
    **dict.fromkeys(_ON.split(), True),
    # Dynamics
    "layout": (1, 1), "fv_sg_adj": -1, "n_sponge": 1, "c2l_ord": 4, "nf_omega": 1,
    # Saturation adjustment
    "tau_g2r": 600.0, "tau_r2g": 900.0, "tau_smlt": 900.0, "tau_l2r": 900.0, "tau_v2l": 90.0,
    "tau_imlt": 600.0, "tau_i2s": 1000.0, "tau_g2v": 1200.0, "tau_v2g": 21600.0, "tau_l2v": 300.0,
    "sat_adj0": 0.9, "ql_gen": 1e-3, "ql0_max": 2e-3, "ql_mlt": 2e-3, "qs_mlt": 1e-6,
    "qi_gen": 1.82e-6, "qi_lim": 1.0, "qi0_max": 1e-4, "t_sub": 184.0, "cld_min": 0.05,
    "dw_ocean": 0.1, "dw_land": 0.15,
    # Microphysics
    "mp_time": 225.0, "c_cracw": 0.8, "c_paut": 0.5, "c_pgacs": 0.01, "c_psaci": 0.05,
    "rthresh": 1e-5, "qi0_crt": 8e-5, "qs0_crt": 3e-3, "qc_crt": 5e-8, "ccn_l": 300.0,
    "ccn_o": 100.0, "vi_fac": 1.0, "vs_fac": 1.0, "vg_fac": 1.0, "vr_fac": 1.0, "vi_max": 1.0,
    "vs_max": 2.0, "vg_max": 16.0, "vr_max": 16.0, "alin": 842.0, "clin": 4.8, "rh_inc": 0.2,
    "rh_inr": 0.3, "tice": 273.16,
}  # fmt: skip


class Namelist(SimpleNamespace):
    """Options as attributes, with Pace's defaults. The model itself does not use this class."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**DEFAULTS, **options})

    @classmethod
    def from_f90nml(cls, namelist: Mapping[str, Mapping[str, Any]]) -> Self:
        """Merge the groups that configure the run, the dynamics and the microphysics."""
        options: dict[str, Any] = {}
        for group in GROUPS:
            for name, value in namelist.get(group, {}).items():
                if options.setdefault(name, value) != value:
                    raise ValueError(f"{name} is {value} in {group}, but {options[name]} elsewhere")
        return cls(**options)
