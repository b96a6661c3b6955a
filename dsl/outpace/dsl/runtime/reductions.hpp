// Sums and extremes that do not depend on the order of their terms.
//
// Terms go into a tally of integer words, which threads, blocks and processes can merge exactly: by
// adding them for a sum, and by keeping the larger for an extreme. An empty tally is all zeros.
#pragma once

#ifdef __CUDA_ARCH__
#define TALLY_FUNCTION static __device__ inline
#define SCALE ldexp
#else
#define TALLY_FUNCTION static inline
#define SCALE __builtin_ldexp
#endif

namespace tally {

using Word = long long;
using Bits = unsigned long long;

enum Kind { SUM, MIN, MAX };

// A sum is a fixed-point number that spans all of float64. A word holds DIGIT bits of it, and its
// other bits leave room for 2^35 terms. The last three words count the terms that are not finite.
constexpr int DIGIT = 28, DIGITS = 77, ABOVE = DIGITS, BELOW = DIGITS + 1, INVALID = DIGITS + 2;
constexpr int SUM_WORDS = DIGITS + 3;
constexpr Bits SIGN = 1ull << 63, INFINITE = 0x7ffull << 52, LOW = (1ull << DIGIT) - 1;

union Number {
  double value;
  Bits bits;
};

TALLY_FUNCTION Bits bits_of(double value) { return Number{value}.bits; }
TALLY_FUNCTION double value_of(Bits bits) {
  Number number;
  number.bits = bits;
  return number.value;
}

// Calls `add(word, amount)` for each word that the term changes.
template <class Add> TALLY_FUNCTION void add_term(double term, Add add) {
  const Bits bits = bits_of(term), size = bits & ~SIGN;
  if (size >= INFINITE) return add(size > INFINITE ? INVALID : bits & SIGN ? BELOW : ABOVE, 1);
  const int exponent = size >> 52, place = exponent ? exponent - 1 : 0;
  const int word = place / DIGIT, shift = place % DIGIT;
  const Bits mantissa = (size & ((1ull << 52) - 1)) | Bits(exponent > 0) << 52;
  const Word sign = bits & SIGN ? -1 : 1;
  add(word, sign * Word(mantissa << shift & LOW));
  add(word + 1, sign * Word(mantissa >> (DIGIT - shift) & LOW));
  add(word + 2, sign * Word(mantissa >> (2 * DIGIT - shift)));
}

// Gives what is carried out of the last digit: -1 for a negative number, and otherwise 0.
TALLY_FUNCTION Word carry_through(Word* words, Word sign) {
  Word carry = 0;
  for (int digit = 0; digit < DIGITS; ++digit) {
    carry += sign * words[digit];
    words[digit] = carry & LOW;
    carry >>= DIGIT;
  }
  return carry;
}

// The sum, rounded once.
TALLY_FUNCTION double rounded(Word* words) {
  if (words[INVALID] || (words[ABOVE] && words[BELOW])) return value_of(~SIGN);
  if (words[ABOVE] || words[BELOW]) return value_of(words[ABOVE] ? INFINITE : INFINITE | SIGN);
  const bool is_negative = carry_through(words, 1);
  if (is_negative) carry_through(words, -1);
  Word kept = 0; // the first 63 bits, the last of which is also set if any later one is
  int dropped = 0;
  for (int place = DIGITS * DIGIT - 1; place >= 0; --place) {
    const Word bit = words[place / DIGIT] >> place % DIGIT & 1;
    if (kept >> 62) kept |= bit, ++dropped;
    else kept = kept << 1 | bit;
  }
  return SCALE(double(is_negative ? -kept : kept), dropped - 1074);
}

// An integer that grows as a term gets more extreme. NaN is the most extreme.
TALLY_FUNCTION Bits rank(double term, int kind) {
  const Bits bits = bits_of(term) ^ (kind == MIN ? SIGN : 0);
  return (bits & ~SIGN) > INFINITE ? ~0ull : bits & SIGN ? ~bits : bits | SIGN;
}

// The result, which empties the tally.
TALLY_FUNCTION double settle(Word* words, int kind) {
  const Bits best = words[0];
  const double result = kind == SUM ? rounded(words)
                                    : value_of((best & SIGN ? best ^ SIGN : ~best) ^ (kind == MIN ? SIGN : 0));
  for (int word = 0; word < (kind == SUM ? SUM_WORDS : 1); ++word) words[word] = 0;
  return result;
}

} // namespace tally
