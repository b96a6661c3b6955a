// How every kernel of a stock backend is called. launches.py writes what this reads.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>
#ifdef _OPENMP
#include <omp.h>
#endif

namespace outpace {

using word = std::int64_t;

// Strides count elements. After them comes one word for each array (the byte at which its first
// patch's domain starts), and then one for each scalar.
struct Frame {
    word threads, patches, ni, nj, nk;
    word volume_patch, volume_i, volume_j, volume_k;
    word surface_patch, surface_i, surface_j;

    const word* words() const { return reinterpret_cast<const word*>(this + 1); }

    template <class T>
    T scalar(int position) const {
        T value;
        std::memcpy(&value, words() + position, sizeof value);
        return value;
    }

    // A stencil's own scalars are read from where they lie, as float64, since parameters change.
    template <class T>
    T parameter(int position) const {
        return static_cast<T>(*reinterpret_cast<const double*>(words()[position]));
    }

    template <class T>
    T* origin(void* const* arrays, int position) const {
        return reinterpret_cast<T*>(static_cast<char*>(arrays[position]) + words()[position]);
    }
};

// Runs `body` on each patch. Gives null, or what went wrong.
template <class Body>
const char* on_patches(const Frame& frame, Body body) {
    static std::string problem;
#ifdef _OPENMP
    omp_set_num_threads(frame.threads);
#endif
    try {
        for (word patch = 0; patch < frame.patches; ++patch) body(patch);
    } catch (const std::exception& error) {
        problem = error.what();
        return problem.c_str();
    }
#ifdef __CUDACC__
    if (cudaError_t error = cudaGetLastError()) return cudaGetErrorString(error);
#endif
    return nullptr;
}

}  // namespace outpace

#define OUTPACE_EXPORT extern "C" __attribute__((visibility("default")))
