#include "admission/json/scanner.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace allot {
namespace {

// Steps over the strings of a text, which must be taken in order and with no special byte in between. Those bytes are
// found 64 at a time, so the search for one string's end need not wait for that of the last.
class Strings {
 public:
  explicit Strings(const char* text) : block_(text), ahead_(special_bits(text)) {}

  // The end of the string that opens at the next special byte. Null if it is malformed or has a \u escape.
  [[gnu::always_inline]] const char* skip() {
    next_special();
    for (;;) {
      const char* const at = next_special();
      if (*at == '"') return at + 1;
      if (*at != '\\') return nullptr;
      if (at[1] == '"' || at[1] == '\\')
        next_special();
      else if (std::string_view("/bfnrt").find(at[1]) == std::string_view::npos)
        return nullptr;
    }
  }

 private:
  [[gnu::always_inline]] static std::uint64_t special_bits(const char* block) {
    return special_bytes(block) | special_bytes(block + 16) << 16 | special_bytes(block + 32) << 32 |
           special_bytes(block + 48) << 48;
  }

  [[gnu::always_inline]] const char* next_special() {
    while (ahead_ == 0) ahead_ = special_bits(block_ += 64);
    const char* const found = block_ + __builtin_ctzll(ahead_);
    ahead_ &= ahead_ - 1;
    return found;
  }

  const char* block_;
  std::uint64_t ahead_;  // The special bytes of `block_` that are still to come.
};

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

// The start of a member's value. Most members of `managedFields` are `"key":{},`, and those are passed on the way.
[[gnu::always_inline]] inline const char* scan_keys(const char* at, Strings& strings) {
  for (; *at == '"' && (at = strings.skip()) != nullptr; at += 4)
    if (std::memcmp(at, ":{},", 4) != 0) return *at == ':' ? at + 1 : nullptr;
  return nullptr;
}

// In ASCII, each closing bracket comes two after its opening one.
constexpr char closing(char opening) { return static_cast<char>(opening + 2); }

// Whether a \u escape of the first or the second half of a surrogate pair starts here.
bool is_half(const char* at, std::string_view second_digits) {
  return at[0] == '\\' && at[1] == 'u' && (at[2] == 'd' || at[2] == 'D') &&
         second_digits.find(at[3]) != std::string_view::npos;
}

// Returns the last byte of the escape, or of as much as must be passed over.
char* mend_escape(char* at) {
  constexpr std::string_view first = "89abAB";
  constexpr std::string_view second = "cdefCDEF";
  if (is_half(at, first) && is_half(at + 6, second)) return at + 7;
  if ((is_half(at, first) || is_half(at, second)) && std::isxdigit(static_cast<unsigned char>(at[4])) != 0 &&
      std::isxdigit(static_cast<unsigned char>(at[5])) != 0)
    std::memcpy(at + 2, "fffd", 4);
  return at + 1;
}

char* mend_number(char* at) {
  const std::string_view number(at, std::strspn(at, "0123456789+-.eE"));
  if (number.size() > 300 || number.size() - std::min(number.size(), number.find_first_of("eE")) > 3) {
    std::memset(at, ' ', number.size());
    *at = '0';
  }
  return at + number.size() - 1;
}

}  // namespace

const char* scan_json_value(const char* text) {
  // One bit for each open container, set for an object, below a leading 1.
  std::uint64_t open = 1;
  Strings strings(text);
  for (const char* at = text;;) {
    if ((open & 1) != 0 && open != 1 && (at = scan_keys(at, strings)) == nullptr) return nullptr;

    if (const char first = *at; first == '{' || first == '[') {
      if (at[1] != closing(first)) {
        if (open >> max_scan_depth != 0) return nullptr;
        open = open << 1 | (first == '{' ? 1 : 0);
        ++at;
        continue;
      }
      at += 2;
    } else if ((at = first == '"' ? strings.skip() : scan_scalar(at)) == nullptr) {
      return nullptr;
    }
    // A value has ended. So may its containers, before the next one starts.
    for (; open != 1 && *at != ','; open >>= 1)
      if (*at++ != ((open & 1) != 0 ? '}' : ']')) return nullptr;
    if (open == 1) return at;
    ++at;
  }
}

const char* match_json_brackets(const char* text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (const char* at = text; *at != '\0'; ++at) {
    if (*at == '"') in_string = !in_string;
    if (in_string) {
      if (*at == '\\') ++at;
    } else if (*at == '{' || *at == '[') {
      ++depth;
    } else if ((*at == '}' || *at == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return nullptr;
}

void mend_json(char* text, bool huge_numbers) {
  bool in_string = false;
  for (char* at = text; *at != '\0'; ++at) {
    if (*at == '"') in_string = !in_string;
    if (in_string && *at == '\\') at = mend_escape(at);
    if (!in_string && huge_numbers && *at >= '0' && *at <= '9') at = mend_number(at);
  }
}

}  // namespace allot
