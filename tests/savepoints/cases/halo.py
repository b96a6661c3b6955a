"""Halo updates and edge synchronisation."""

from tests.savepoints.harness import savepoint


@savepoint("HaloUpdate")
def halo_update(given):
    names = ("scalar", "corner_scalar", "u", "v", "uc", "vc", "u_sync", "v_sync")
    scalar, corner_scalar, u, v, uc, vc, u_sync, v_sync = (given[name] for name in names)
    given.space.exchange(scalar, corner_scalar, (u, v), (uc, vc))
    given.space.synchronize(u_sync, v_sync)
    return {name: given[name] for name in names}
