#include "admission/json_scan.h"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace allot {
namespace {

const char* scan_escapes(const char* at) {
  for (; *at != '"'; at = end_of_plain_text(at + 2)) {
    const char escaped = at[1];
    if (*at != '\\' || (escaped != '"' && std::string_view("\\/bfnrt").find(escaped) == std::string_view::npos))
      return nullptr;
  }
  return at + 1;
}

// `at` is on the opening quote.
[[gnu::always_inline]] inline const char* scan_string(const char* at) {
  at = end_of_plain_text(at + 1);
  return *at == '"' ? at + 1 : scan_escapes(at);
}

const char* scan_digits(const char* at) {
  constexpr int most_digits = 18;
  const char* const first = at;
  while (*at >= '0' && *at <= '9') ++at;
  return at == first || at - first > most_digits ? nullptr : at;
}

const char* scan_scalar(const char* at) {
  if (std::memcmp(at, "true", 4) == 0 || std::memcmp(at, "null", 4) == 0) return at + 4;
  if (std::memcmp(at, "false", 5) == 0) return at + 5;
  if (*at == '-') ++at;
  at = *at == '0' ? at + 1 : scan_digits(at);
  if (at != nullptr && *at == '.') at = scan_digits(at + 1);
  return at == nullptr || *at == 'e' || *at == 'E' ? nullptr : at;
}

// In ASCII, each closing bracket comes two after its opening one.
constexpr char closing(char opening) { return static_cast<char>(opening + 2); }

}  // namespace

const char* scan_json_value(const char* text) {
  // One bit for each open container, set for an object, below a leading 1.
  std::uint64_t open = 1;
  for (const char* at = text;;) {
    if ((open & 1) != 0 && open != 1) {
      if (*at != '"' || (at = scan_string(at)) == nullptr || *at++ != ':') return nullptr;
    }
    if (const char first = *at; first == '{' || first == '[') {
      if (at[1] != closing(first)) {
        if (open >> max_scan_depth != 0) return nullptr;
        open = open << 1 | (first == '{' ? 1 : 0);
        ++at;
        continue;
      }
      at += 2;
    } else if ((at = first == '"' ? scan_string(at) : scan_scalar(at)) == nullptr) {
      return nullptr;
    }
    // A value has ended. So may its containers, before the next one starts.
    for (; open != 1 && *at != ','; open >>= 1)
      if (*at++ != ((open & 1) != 0 ? '}' : ']')) return nullptr;
    if (open == 1) return at;
    ++at;
  }
}

}  // namespace allot
