// Found before CUDA's own. DaCe's runtime asks for all of CUB but needs only this much, and the
// rest would nearly double the time of a build.
#pragma once

#include <cub/thread/thread_load.cuh>
#include <cub/util_debug.cuh>
#include <cub/util_namespace.cuh>
