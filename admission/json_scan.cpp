#include "admission/json_scan.h"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace allot {
namespace {

[[gnu::always_inline]] inline const char* skip_space(const char* at) {
  while (*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) ++at;
  return at;
}

[[gnu::always_inline]] inline const char* scan_string(const char* at) {
  if (*at++ != '"') return nullptr;
  for (;; at += 2) {
    at = end_of_plain_text(at);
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

[[gnu::always_inline]] inline const char* scan_key(const char* at) {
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
        if (open >> max_scan_depth != 0) return nullptr;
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
