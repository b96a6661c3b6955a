"""The public tables for halo updates and edge synchronisation."""

from outpace.util.mesh.halo import (
    Exchange,
    Message,
    edge_synchronization,
    halo_exchange,
    halo_tables,
    synchronization_tables,
)

__all__ = [
    "Exchange",
    "Message",
    "edge_synchronization",
    "halo_exchange",
    "halo_tables",
    "synchronization_tables",
]
