#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstddef>
#include <cstdint>

// This scanner steps over the parts of a review that no decision reads. It is here for speed alone. By callgrind, a
// decision on test/benchmark/pod-review.json takes 167,000 instructions, of which parsing takes 61,000. With
// RapidJSON's SAX reader dropping the same parts, parsing takes 147,000, so a decision would cost half as much again.
namespace allot {

// How many zero bytes must follow the text, since it is read in blocks.
inline constexpr std::size_t json_scan_padding = 128;

inline constexpr std::size_t max_scan_depth = 63;

// One bit for each of sixteen bytes, set for a quote, a backslash or a control character: what ends plain text.
inline std::uint64_t special_bytes(const char* at) {
#ifdef __SSE2__
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
  const __m128i control = _mm_cmpeq_epi8(_mm_subs_epu8(bytes, _mm_set1_epi8(0x1f)), _mm_setzero_si128());
  const __m128i quote = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
  const __m128i backslash = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_or_si128(control, _mm_or_si128(quote, backslash))));
#else
  std::uint64_t bits = 0;
  for (int index = 0; index < 16; ++index)
    if (at[index] == '"' || at[index] == '\\' || static_cast<unsigned char>(at[index]) < 0x20) bits |= 1U << index;
  return bits;
#endif
}

inline const char* end_of_plain_text(const char* at) {
  for (;; at += 16)
    if (const std::uint64_t found = special_bytes(at)) return at + __builtin_ctzll(found);
}

// The end of the JSON value that starts at `text`, found without building anything. Null if the value is malformed,
// and also if it is unusual (spaced out, very deep, or with \u escapes or exponents): the caller then leaves it to the
// full parser. So whatever this accepts, the full parser would accept.
const char* scan_json_value(const char* text);

// The end of the object or list that starts at `text`, however deep it is. Only its strings and the number of its
// brackets are checked. Null if it does not end.
const char* match_json_brackets(const char* text);

// Rewrites in place what an API server passes on and RapidJSON 1.1 refuses under each of its flags. Half of a surrogate
// pair becomes U+FFFD, as it does in Go.
// With `huge_numbers`, a number of over 300 digits or with an exponent of three digits becomes 0.
void mend_json(char* text, bool huge_numbers);

}  // namespace allot
