"""The `simd:cpu` backend: stencils printed as vector C++, and run fused from C."""
