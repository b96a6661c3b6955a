"""One model step with damping options that no reference case has, against the Fortran.

`FORTRAN` holds the root-mean-square change of each of `FIELDS` over one step of the solo model
(the commit of tests/data, gfortran -O3) from c12_dry's restart, with that case's namelist and the
entries of `CHANGES`.
"""

import f90nml
import numpy as np
import pytest

from outpace.fv3core.options import FORTRAN_DEFAULTS
from tests.fv3core.restarted_core import RestartedCore
from tests.reference import dynamics_options

FIELDS = ("u", "w", "pt", "delp")
CHANGES = {
    "second order": {"nord": 0, "d2_bg": 0.02, "dddmp": 0.2},
    "heat only": {
        **{"nord": 1, "d2_bg": 0.01, "d2_bg_k2": 0.03},
        **{"prevent_diss_cooling": True, "ke_bg": 1e-3, "d_con": 0.7},
    },
    "no sponge": {"nord": 2, "n_sponge": -1, "hord_mt": 8, "hord_vt": 5, "hord_tm": 10},
    "heat without vorticity damping": {
        **{"do_vort_damp": False, "convert_ke": True, "dddmp": 0.0, "delt_max": 1e-4},
        **{"d2_bg_k1": 0.005, "d2_bg_k2": 0.005, "is_ideal_case": False},
    },
    "too weak for scalars": {"vtdm4": 5e-5, "nord": 0, "d2_bg": 0.02, "convert_ke": True},
}
FORTRAN = {
    "second order": (1.0539996574606, 0.004784494415651, 0.78386812860074, 5.1895282554502),
    "heat only": (0.24560156648122, 0.001106083583101, 0.13487918978854, 1.0711843567096),
    "no sponge": (0.17199887927703, 0.00061181024642933, 0.13147639929791, 0.9289401333369),
    "heat without vorticity damping": (
        0.16710314745125,
        0.00048133007006574,
        0.25818924768908,
        0.90927969000839,
    ),
    "too weak for scalars": (
        0.17369144655544,
        0.00036521937060182,
        0.12561758157673,
        0.93432747228363,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_one_step_changes_the_state_as_the_fortran_does(name, reference_root):
    case = reference_root / "c12_dry"
    groups = f90nml.read(case / "input.nml").values()
    values = {k: v for group in groups for k, v in group.items()}
    options = dynamics_options(FORTRAN_DEFAULTS | values | CHANGES[name])
    model = RestartedCore(case / "restart", options, ("cl",), 1800.0, poison=True)
    before = [model[field] for field in FIELDS]
    model.step()
    changes = [model[field] - old for field, old in zip(FIELDS, before, strict=True)]
    ours = [np.sqrt(np.mean(change**2)) for change in changes]
    np.testing.assert_allclose(ours, FORTRAN[name], rtol=1e-11)
