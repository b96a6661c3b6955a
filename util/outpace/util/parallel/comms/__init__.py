"""Back ends for communicators. All follow the part of mpi4py's interface that `Comm` lists."""
