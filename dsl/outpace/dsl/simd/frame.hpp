// What the runner hands to a kernel. nodes.py lays these records out; every member is 8 bytes.
#pragma once

using Index = long long;

struct Argument {
  char* base;               // the first point of the domain in the first patch
  Index patch, row, thread; // strides in bytes; 0 along an axis that scratch does not keep
  Index level;              // stride in elements
  Index low, high;          // the levels to which a variable K offset is clamped

  template <class T> T* at(Index p, Index j, Index t) const {
    return reinterpret_cast<T*>(base + p * patch + j * row + t * thread);
  }
};

struct Frame {
  // Computes one level of a patch, or one row of it if `by_rows` is set.
  void (*kernel)(const Frame*, Index patch, Index outer, Index thread);
  Index by_rows, ni, nj, nk;
  Index row, temporary_row; // strides along j, in elements
  const Argument* arguments;
  const double* scalars;
  // Rows of memory that later kernels will need, as addresses for the first patch and plane or row.
  const Index* upcoming;
  Index upcoming_count, upcoming_per_row, row_bytes, patch_bytes, outer_bytes;
};

// Asks for a few upcoming rows before each row of work, so that memory runs beside the arithmetic.
class Prefetcher {
  const Frame* frame;
  const Index *next, *end;
  Index offset;

public:
  Prefetcher(const Frame* f, Index patch, Index outer)
      : frame(f), next(f->upcoming), end(next + f->upcoming_count),
        offset(patch * f->patch_bytes + outer * f->outer_bytes) {}

  __attribute__((always_inline)) void advance() {
    for (Index n = 0; next < end && n < frame->upcoming_per_row; ++n, ++next)
      for (Index byte = 0; byte < frame->row_bytes; byte += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(*next + offset + byte), 0, 2);
  }
};
