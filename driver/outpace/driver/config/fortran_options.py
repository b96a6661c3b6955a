"""What becomes of the namelist entries that are no option of the core or the microphysics.

Each is moved to a key of `Config`, read by `start.solo_run`, accepted because it cannot change the
answer, or accepted only at the one value that is implemented.
"""

from dataclasses import dataclass, field
from typing import Any

from outpace.driver.config.initialization import CASE_OPTIONS
from outpace.driver.config.schema import LENGTH_KEYS
from outpace.fv3core.options import UNIMPLEMENTED, WITHOUT_EFFECT, DynamicsOptions
from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.physics.simple_physics.options import RoughnessOptions, SimplePhysicsOptions


@dataclass(frozen=True)
class Group:
    """The entries of one namelist group, by their fate."""

    moved: dict[str, str] = field(default_factory=dict)
    read: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()
    fixed: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """Every entry that the group may hold."""
        return [*self.moved, *self.read, *self.harmless, *self.fixed]


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _off(text: str) -> dict[str, bool]:
    return dict.fromkeys(text.split(), False)


DYNAMICS_NAMES = (*DynamicsOptions.model_fields, *UNIMPLEMENTED, *sorted(WITHOUT_EFFECT))
_THERMODYNAMICS = ("use_cond", "moist_kappa")
_SIMPLE_PHYSICS = ("do_strat_hs_forcing", "do_reed_sim_phys")
_INTEGRATED_PHYSICS = _words(
    "do_sat_adj do_fast_phys do_intermediate_phys do_inline_mp do_aerosol do_cosp consv_checker "
    "te_err tw_err"
)
_OUTSIDE_THE_CORE = (*_THERMODYNAMICS, *_SIMPLE_PHYSICS, *_INTEGRATED_PHYSICS)
_RESTORING = "sst_restore_timescale"
_OF_ROUGHNESS = tuple(name for name in RoughnessOptions.model_fields if name != "interval")
_OF_SIMPLE_PHYSICS = tuple(
    name
    for name in SimplePhysicsOptions.model_fields
    if name not in (*RoughnessOptions.model_fields, _RESTORING)
)

#: Entries of `fv_core_nml` that only print, or that belong to a feature which is refused.
CORE_HARMLESS = _words(
    "io_layout print_freq write_3d_diags fv_debug range_warn halo_update_type ignore_rst_cksum "
    "ncnst pnats filter_phys fill_gfs use_hydro_pressure gfs_phil "
    "do_uni_zfull pass_full_omega_to_physics_in_non_hydrostatic_mode reset_eta dry_mass nudge_dz "
    "nudge_qv nord_zs_filter full_zs_filter "
    "ncep_ic nggps_ic hrrrv3_ic ecmwf_ic fv_diag_ic use_gfso3 res_latlon_dynamics "
    "res_latlon_tracers deglon_start deglon_stop "
    "deglat_start deglat_stop twowaynest nestbctype nestupdate nsponge s_weight update_blend "
    "bc_update_interval nrows_blend write_restart_with_bcs regional_bcs_from_gsi "
    "write_only_coarse_intermediate_restarts write_coarse_agrid_vel_rst "
    "write_coarse_dgrid_vel_rst write_optional_dgrid_vel_rst"
)
CORE_FIXED: dict[str, Any] = {
    "na_init": 0,
    "n_zs_filter": 0,
    "tau_h2o": 0.0,
    "add_noise": -1.0,
    "fv_sg_adj_weak": -1,
    **_off(
        "do_cube_transform nested regional external_ic read_increment nudge nudge_ic "
        "adjust_dry_mass fv_land make_hybrid_z dwind_2d restart_from_agrid_winds "
        "write_coarse_restart_files write_coarse_diagnostics"
    ),
}

#: Entries of `fv_core_nml` that act once, on the state that a run starts from.
OF_THE_START = ("make_nh", "na_init", "add_noise")

#: The one implemented variant of `do_reed_sim_phys`.
REED_FIXED: dict[str, Any] = {**_off("do_reed_cond reed_cond_only reed_alt_mxg"), "reed_test": 0}

#: Options of `CORE_FIXED` that any value up to zero turns off.
OFF_UNLESS_POSITIVE = ("fv_sg_adj_weak",)


def _dynamics(names: tuple[str, ...]) -> dict[str, str]:
    return {name: f"dycore_config.{name}" for name in names}


GROUPS = {
    "main_nml": Group(
        moved={name: name for name in ("dt_atmos", *LENGTH_KEYS)},
        read=("calendar", "current_time"),
        harmless=("memuse_interval", "atmos_nthreads", "use_hyper_thread"),
    ),
    "fv_core_nml": Group(
        moved={
            **_dynamics(tuple(n for n in DYNAMICS_NAMES if n not in _OUTSIDE_THE_CORE)),
            "npz": "nz",
            "mountain": "initialization.config.mountain",
            **{name: f"initialization.config.{name}" for name in OF_THE_START},
            "agrid_vel_rst": "restart_config.agrid_vel_rst",
        },
        read=_words(
            "npx npy ntiles layout grid_type shift_fac do_schmidt do_cube_transform stretch_fac "
            "target_lon target_lat non_ortho dx_const dy_const deglat domain_deg umax "
            "npz_type npz_rst fv_eta_file external_eta warm_start"
        ),
        harmless=CORE_HARMLESS,
        fixed={k: v for k, v in CORE_FIXED.items() if k != "do_cube_transform"},
    ),
    "integ_phys_nml": Group(moved=_dynamics(_INTEGRATED_PHYSICS)),
    "fv_thermo_nml": Group(moved=_dynamics(_THERMODYNAMICS)),
    "gfdl_mp_nml": Group(
        moved={name: f"physics_config.{name}" for name in MicrophysicsOptions.model_fields}
    ),
    "test_case_nml": Group(
        moved={"alpha": "grid_config.config.axis_tilt"},
        read=("test_case", *CASE_OPTIONS),
        harmless=_words(  # for cases that are refused
            "gaussian_dt do_marine_sounding vmean dp_tc rp_tc ts_tc"
        ),
        fixed={"small_earth_scale": 1.0, **_off("checker_tr w_forcing no_wind")},
    ),
    "sim_phys_nml": Group(
        moved=_dynamics(_SIMPLE_PHYSICS),
        harmless=_words("print_freq rd_zur tau_winds tau_temp tau_press tau_surf_drag"),
        read=("do_zurita_hs", "do_gfdl_sim_phys", _RESTORING),
        fixed=_off("do_k_warm_rain do_ls_cond do_surf_drag do_terminator"),
    ),
    "gfdl_sim_phys_nml": Group(read=_OF_SIMPLE_PHYSICS, fixed=_off("cloudy_rad")),
    "ocean_rough_nml": Group(read=_OF_ROUGHNESS, harmless=("roughness_init",)),
    "reed_sim_phys_nml": Group(read=tuple(REED_FIXED)),
    "fv_grid_nml": Group(harmless=("grid_name",), read=("grid_file",)),
    "fv_nest_nml": Group(
        harmless=_words("num_tile_top tile_coarse nest_refine nest_ioffsets nest_joffsets"),
        read=("grid_pes",),
        fixed={"p_split": 1},
    ),
    "field_manager_nml": Group(fixed={"use_field_table_yaml": False}),
}

#: Groups that steer the Fortran's infrastructure, or a feature which is refused.
HARMLESS_GROUPS = _words(
    "fms_nml fms_io_nml fms2_io_nml fms_affinity_nml mpp_nml mpp_io_nml mpp_domains_nml "
    "memutils_nml diag_manager_nml sat_vapor_pres_nml fv_diag_column_nml fv_diag_plevs_nml "
    "nest_nml surf_map_nml external_ic_nml coarse_graining_nml fv_nwp_nudge_nml "
    "kessler_sim_phys_nml"
)

#: Groups of other programs, which GFDL's namelists for the solo model hold though it skips them.
UNREAD_GROUPS = _words("atmos_model_nml cld_eff_rad_nml interpolator_nml")
