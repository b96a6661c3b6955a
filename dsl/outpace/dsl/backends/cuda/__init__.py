"""Our own GPU backend: the IR printed as CUDA C++, compiled by NVRTC and replayed as graphs."""
