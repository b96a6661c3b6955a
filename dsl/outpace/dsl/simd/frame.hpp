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
};
