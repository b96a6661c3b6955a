"""Quantities, partitioning, halo exchange and output for the cubed sphere (see docs/util.md)."""

from outpace.util import constants, testing
from outpace.util.arrays.dimensions import (
    BOUNDARY_TYPES,
    CORNER_BOUNDARY_TYPES,
    EAST,
    EDGE_BOUNDARY_TYPES,
    HORIZONTAL_DIMS,
    INTERFACE_DIMS,
    N_HALO_DEFAULT,
    NORTH,
    NORTHEAST,
    NORTHWEST,
    PATCH_DIM,
    ROOT_RANK,
    SOUTH,
    SOUTHEAST,
    SOUTHWEST,
    SPATIAL_DIMS,
    TILE_DIM,
    WEST,
    X_DIM,
    X_DIMS,
    X_INTERFACE_DIM,
    Y_DIM,
    Y_DIMS,
    Y_INTERFACE_DIM,
    Z_DIM,
    Z_DIMS,
    Z_INTERFACE_DIM,
    Z_SOIL_DIM,
)
from outpace.util.arrays.quantity import Quantity, QuantityHaloSpec, QuantityMetadata
from outpace.util.errors import InvalidQuantityError, OutOfBoundsError, UnitsError
from outpace.util.mesh.decomposition import Decomposition, Stagger
from outpace.util.pace.allocation import QuantityFactory, SubtileGridSizer
from outpace.util.pace.checkpointers import (
    Checkpointer,
    InsufficientTrialsError,
    NullCheckpointer,
    SavepointThresholds,
    SnapshotCheckpointer,
    Threshold,
    ThresholdCalibrationCheckpointer,
    ValidationCheckpointer,
)
from outpace.util.pace.communicator import Communicator, CubedSphereCommunicator, TileCommunicator
from outpace.util.pace.halo_updater import HaloUpdater, fill_scalar_corners
from outpace.util.pace.io.files import get_fs, read_state, to_dataset, write_state
from outpace.util.pace.io.netcdf_monitor import NetCDFMonitor
from outpace.util.pace.io.restart import FMS_TO_CFTIME_TYPE, open_restart
from outpace.util.pace.io.zarr_monitor import ZarrMonitor
from outpace.util.pace.namelist import Namelist
from outpace.util.pace.nudging import apply_nudging, get_nudging_tendencies
from outpace.util.pace.partitioner import (
    CubedSpherePartitioner,
    TilePartitioner,
    get_tile_index,
    get_tile_number,
)
from outpace.util.pace.streams import capture_stream
from outpace.util.parallel.comms.caching import CachingCommReader, CachingCommWriter
from outpace.util.parallel.comms.local import LocalComm
from outpace.util.parallel.comms.mpi_comm import MPIComm
from outpace.util.parallel.comms.null import NullComm
from outpace.util.parallel.comms.protocol import Comm
from outpace.util.parallel.timer import NullTimer, Timer
from outpace.util.planet import Planet

__all__ = [
    "BOUNDARY_TYPES",
    "CORNER_BOUNDARY_TYPES",
    "EAST",
    "EDGE_BOUNDARY_TYPES",
    "FMS_TO_CFTIME_TYPE",
    "HORIZONTAL_DIMS",
    "INTERFACE_DIMS",
    "NORTH",
    "NORTHEAST",
    "NORTHWEST",
    "N_HALO_DEFAULT",
    "PATCH_DIM",
    "ROOT_RANK",
    "SOUTH",
    "SOUTHEAST",
    "SOUTHWEST",
    "SPATIAL_DIMS",
    "TILE_DIM",
    "WEST",
    "X_DIM",
    "X_DIMS",
    "X_INTERFACE_DIM",
    "Y_DIM",
    "Y_DIMS",
    "Y_INTERFACE_DIM",
    "Z_DIM",
    "Z_DIMS",
    "Z_INTERFACE_DIM",
    "Z_SOIL_DIM",
    "CachingCommReader",
    "CachingCommWriter",
    "Checkpointer",
    "Comm",
    "Communicator",
    "CubedSphereCommunicator",
    "CubedSpherePartitioner",
    "Decomposition",
    "HaloUpdater",
    "InsufficientTrialsError",
    "InvalidQuantityError",
    "LocalComm",
    "MPIComm",
    "Namelist",
    "NetCDFMonitor",
    "NullCheckpointer",
    "NullComm",
    "NullTimer",
    "OutOfBoundsError",
    "Planet",
    "Quantity",
    "QuantityFactory",
    "QuantityHaloSpec",
    "QuantityMetadata",
    "SavepointThresholds",
    "SnapshotCheckpointer",
    "Stagger",
    "SubtileGridSizer",
    "Threshold",
    "ThresholdCalibrationCheckpointer",
    "TileCommunicator",
    "TilePartitioner",
    "Timer",
    "UnitsError",
    "ValidationCheckpointer",
    "ZarrMonitor",
    "apply_nudging",
    "capture_stream",
    "constants",
    "fill_scalar_corners",
    "get_fs",
    "get_nudging_tendencies",
    "get_tile_index",
    "get_tile_number",
    "open_restart",
    "read_state",
    "testing",
    "to_dataset",
    "write_state",
]
