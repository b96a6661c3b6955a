// Found before CUDA's own. DaCe's runtime names these for its grid barrier, which no kernel of ours
// may use, and the real header would more than double the time of a build.
#pragma once

#define CUB_NS_PREFIX
#define CUB_NS_POSTFIX
#define CubDebug(error) (error)

namespace cub {
enum CacheLoadModifier { LOAD_CG };
template <CacheLoadModifier, typename Pointer> __device__ unsigned ThreadLoad(Pointer);
}  // namespace cub
