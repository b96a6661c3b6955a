// Found before CUDA's own. DaCe's runtime names these, but no stencil has complex numbers, and the
// real header would double the time of a build.
#pragma once

namespace thrust {
template <typename T> struct complex;
template <typename T> complex<T> pow(const complex<T>&, const complex<T>&);
template <typename T> complex<T> exp(const complex<T>&);
template <typename T> complex<T> conj(const complex<T>&);
}  // namespace thrust
