"""Check the keys that say how a run is computed, and read Pace's FV3_DACEMODE."""

import os
from typing import get_args

from outpace.driver.config.schema import Config
from outpace.driver.config.unchecked import Draft
from outpace.driver.errors import suggestion

#: The names that `outpace.dsl` takes. Importing it here would make bad input wait for GT4Py.
BACKEND_NAMES = (
    *("auto", "simd:cpu", "numpy", "gt:cpu_ifirst", "gt:cpu_kfirst", "dace:cpu"),
    *("gt:gpu", "dace:gpu", "gt:cpu", "cuda", "cuda:emulated"),
)
RUN_MODES = get_args(Config.model_fields["run_mode"].annotation)


def complete_backend(config: Config, draft: Draft) -> Config:
    """Whether this machine can run the backend is not asked here, but when a model is made."""
    names = BACKEND_NAMES
    if config.backend not in names:
        near = suggestion(config.backend, names)
        draft.refuse(("backend",), f"should be one of {', '.join(names)}{near}")
    is_dace = config.backend.startswith("dace:")
    if config.orchestrate and not is_dace and draft.is_sound("backend"):
        draft.refuse(("orchestrate",), f"needs backend dace:cpu or dace:gpu, not {config.backend}")

    mode = os.environ.get("FV3_DACEMODE") or "Python"
    if mode == "Python":
        return config
    if mode not in RUN_MODES:
        draft.problems.append(f"FV3_DACEMODE: should be Python, {', '.join(RUN_MODES)}; not {mode}")
        return config
    if not is_dace:
        draft.notice(f"FV3_DACEMODE={mode} has no effect, since the backend is {config.backend}")
        return config
    implied = {"orchestrate": True, "run_mode": mode}
    return config.model_copy(
        update={key: value for key, value in implied.items() if not draft.is_overridden((key,))}
    )
