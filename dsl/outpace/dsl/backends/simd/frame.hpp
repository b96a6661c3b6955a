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

// A row of memory that a later kernel will need: where it is for the first patch and plane or row.
struct Upcoming {
  const char* address;
  Index patch; // stride in bytes
};

struct Frame {
  // Computes one level of a patch, or one row of it if `by_rows` is set.
  void (*kernel)(const Frame*, Index patch, Index outer, Index thread);
  Index by_rows, ni, nj, nk;
  Index row, temporary_row; // strides along j, in elements
  const Argument* arguments;
  const double* const* scalars;
  const Upcoming* upcoming;
  Index upcoming_count, upcoming_per_row, row_bytes, outer_bytes;
};

// Asks for a few upcoming rows before each row of work, so that memory runs beside the arithmetic.
struct Prefetcher {
  const Frame* frame;
  Index patch, outer;
  const Upcoming *next = frame->upcoming, *end = next + frame->upcoming_count;

  __attribute__((always_inline)) void advance() {
    for (Index n = 0; next < end && n < frame->upcoming_per_row; ++n, ++next) {
      const char* row = next->address + patch * next->patch + outer * frame->outer_bytes;
      for (Index byte = 0; byte < frame->row_bytes; byte += 64) __builtin_prefetch(row + byte, 0, 2);
    }
  }
};
