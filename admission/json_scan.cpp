#include "admission/json_scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstdint>
#include <cstring>
#include <string_view>

namespace allot {
namespace {

// The first quote, backslash or control character.
inline const char* find_special(const char* at) {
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

inline const char* skip_space(const char* at) {
  while (*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) ++at;
  return at;
}

inline const char* scan_string(const char* at) {
  if (*at++ != '"') return nullptr;
  for (;; at += 2) {
    at = find_special(at);
    if (*at == '"') return at + 1;
    if (*at != '\\' || std::string_view("\"\\/bfnrt").find(at[1]) == std::string_view::npos) return nullptr;
  }
}

const char* scan_digits(const char* at) {
  constexpr int most_digits = 18;
  const char* const first = at;
  while (*at >= '0' && *at <= '9') ++at;
  return at == first || at - first > most_digits ? nullptr : at;
}

const char* scan_scalar(const char* at) {
  for (const std::string_view word : {"true", "false", "null"})
    if (std::memcmp(at, word.data(), word.size()) == 0) return at + word.size();
  if (*at == '-') ++at;
  at = *at == '0' ? at + 1 : scan_digits(at);
  if (at != nullptr && *at == '.') at = scan_digits(at + 1);
  return at == nullptr || *at == 'e' || *at == 'E' ? nullptr : at;
}

inline const char* scan_key(const char* at) {
  at = scan_string(at);
  if (at == nullptr) return nullptr;
  at = skip_space(at);
  return *at == ':' ? skip_space(at + 1) : nullptr;
}

}  // namespace

const char* scan_json_value(const char* text) {
  // One bit for each open container, set for an object, below a leading 1.
  std::uint64_t open = 1;
  for (const char* at = text;;) {
    if (*at == '{' || *at == '[') {
      const bool is_object = *at == '{';
      at = skip_space(at + 1);
      if (*at != (is_object ? '}' : ']')) {
        if (open >> 63 != 0) return nullptr;
        open = open << 1 | (is_object ? 1 : 0);
        if (is_object && (at = scan_key(at)) == nullptr) return nullptr;
        continue;
      }
      ++at;
    } else if ((at = *at == '"' ? scan_string(at) : scan_scalar(at)) == nullptr) {
      return nullptr;
    }
    // A value has ended: close the containers that end with it, then find the next value.
    for (;; open >>= 1, ++at) {
      if (open == 1) return at;
      at = skip_space(at);
      if (*at != ((open & 1) != 0 ? '}' : ']')) break;
    }
    if (*at != ',') return nullptr;
    at = skip_space(at + 1);
    if ((open & 1) != 0 && (at = scan_key(at)) == nullptr) return nullptr;
  }
}

}  // namespace allot
