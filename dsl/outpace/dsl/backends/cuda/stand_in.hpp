// What a kernel needs of CUDA, for the host. Its threads run one at a time in a scrambled order, so
// one that depends on another's work gives other bits.
#pragma once

#define KERNEL(threads) static void
#define INLINE static inline __attribute__((always_inline))
#define MATH(function) __builtin_##function

struct Dimensions {
  unsigned x, y, z;
  unsigned long count() const { return 1ul * x * y * z; }
  Dimensions place(unsigned long n) const { return {unsigned(n % x), unsigned(n / x % y), unsigned(n / x / y)}; }
};
static thread_local Dimensions blockIdx, blockDim, threadIdx;

template <class T> static T atomicAdd(T* word, T amount) { return (*word += amount) - amount; }
template <class T> static T atomicMax(T* word, T value) {
  const T before = *word;
  *word = value > before ? value : before;
  return before;
}

namespace stand_in {

template <int... numbers> struct Sequence {};
template <int count, int... numbers> struct Numbers : Numbers<count - 1, count - 1, numbers...> {};
template <int... numbers> struct Numbers<0, numbers...> : Sequence<numbers...> {};

// Steps of a prime that is larger than any count visit every block and every thread once.
template <class... Types, int... numbers>
static void run(void (*kernel)(Types...), void** arguments, const Dimensions* shape, unsigned seed, Sequence<numbers...>) {
  const unsigned long prime = seed % 2 ? 2654435761 : 4294967291;
  const unsigned long blocks = shape[0].count(), threads = shape[1].count();
  blockDim = shape[1];
  for (unsigned long block = 0; block < blocks; ++block) {
    blockIdx = shape[0].place((seed + block * prime) % blocks);
    for (unsigned long thread = 0; thread < threads; ++thread) {
      threadIdx = blockDim.place((seed + block + thread * prime) % threads);
      kernel(*static_cast<Types*>(arguments[numbers])...);
    }
  }
}

template <class... Types> static void run(void (*kernel)(Types...), void** arguments, const Dimensions* shape, unsigned seed) {
  run(kernel, arguments, shape, seed, Numbers<sizeof...(Types)>{});
}

} // namespace stand_in

// `shape` is the grid and then the block.
#define ENTRY(kernel)                                                                             \
  extern "C" void outpace_launch(void** arguments, const Dimensions* shape, unsigned seed) {      \
    stand_in::run(kernel, arguments, shape, seed);                                                \
  }
