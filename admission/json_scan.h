#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstddef>

namespace allot {

// How many zero bytes must follow the text, since strings are read sixteen bytes at a time.
inline constexpr std::size_t json_scan_padding = 32;

inline constexpr std::size_t max_scan_depth = 63;

// The first quote, backslash or control character.
inline const char* end_of_plain_text(const char* at) {
#ifdef __SSE2__
  for (;; at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    const __m128i control = _mm_cmpeq_epi8(_mm_subs_epu8(bytes, _mm_set1_epi8(0x1f)), _mm_setzero_si128());
    const __m128i quote = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
    const __m128i backslash = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
    if (const int found = _mm_movemask_epi8(_mm_or_si128(control, _mm_or_si128(quote, backslash))))
      return at + __builtin_ctz(found);
  }
#else
  while (*at != '"' && *at != '\\' && static_cast<unsigned char>(*at) >= 0x20) ++at;
  return at;
#endif
}

// The end of the JSON value that starts at `text`, found without building anything. Null if the value is malformed,
// and also if it is unusual (spaced out, very deep, or with \u escapes or exponents): the caller then leaves it to the
// full parser. So whatever this accepts, the full parser would accept.
const char* scan_json_value(const char* text);

}  // namespace allot
