"""Changing the options of a component while its model runs."""

from collections.abc import Mapping
from typing import Any

from outpace.driver.config.faults import checked_block
from outpace.driver.config.physics import MICROPHYSICS, SWITCHES
from outpace.driver.config.schema import Config
from outpace.driver.config.unchecked import Draft
from outpace.driver.errors import InputError, suggestion
from outpace.fv3core.options import DynamicsOptions
from outpace.physics.component import ComponentOptions
from outpace.physics.declarations import changeable_options, check_declarations


def with_options(
    config: Config, name: str, changes: Mapping[str, Any]
) -> tuple[Config, ComponentOptions]:
    """The configuration in which the component `name` has other values, and its new options."""
    components = {component.name: component for component in config.components}
    if name not in components:
        hint = suggestion(name, components) or f"; it has {', '.join(components) or 'none'}"
        raise InputError(f"this model has no component {name}{hint}")
    component, draft = components[name], Draft(name)
    changeable = changeable_options(component)
    values = component.options.model_dump(by_alias=True) | dict(changes)
    options = checked_block(component.Options, values, draft, ())
    for key in changes:
        if key not in changeable or (options and not isinstance(getattr(options, key), float)):
            draft.refuse((key,), "is fixed once the model is built; only real numbers can change")
    if options is None or draft.problems:
        raise InputError(*draft.problems)
    try:
        check_declarations(type(component)(name, options, component.setting))
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None

    numbers = {key: getattr(options, key) for key in changes}
    if name == MICROPHYSICS:
        updated = config.physics_config.model_copy(update=numbers)
        return config.model_copy(update={"physics_config": updated}), options
    return _with_listed_options(config, name, numbers), options


def _with_listed_options(config: Config, name: str, numbers: dict[str, float]) -> Config:
    """FV3's switches have no place for most options, so `physics` takes over from them."""
    entries = tuple(
        entry.model_copy(update=numbers) if entry.name == name else entry
        for entry in config.suite
        if entry.type != MICROPHYSICS or config.has_microphysics
    )
    switches = [switch for kind, switch in SWITCHES.items() if kind != MICROPHYSICS]
    off = {switch: DynamicsOptions.model_fields[switch].default for switch in switches}
    dynamics = config.dycore_config.model_copy(update=off)
    return config.model_copy(update={"physics": entries, "dycore_config": dynamics})
