#include "admission/script/pattern_cost.h"

namespace allot {
namespace {

// The place of the ] that closes the set which opens at `open`. A ] that comes first is a member.
std::size_t end_of_set(std::string_view pattern, std::size_t open) {
  std::size_t at = open + 1;
  if (at < pattern.size() && pattern[at] == '^') ++at;
  while (at < pattern.size()) {
    at += pattern[at] == '%' ? 2 : 1;
    if (at < pattern.size() && pattern[at] == ']') break;
  }
  return at;
}

}  // namespace

double worst_comparisons(std::string_view pattern, std::size_t length, bool anchored) {
  const auto characters = static_cast<double>(length);
  double ways = 1;
  double repetitions = anchored ? 0 : 1;  // Skipping to a start is like one.
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char symbol = pattern[at];
    if (symbol == '[') {
      at = end_of_set(pattern, at);
    } else if (symbol == '%' && ++at < pattern.size()) {
      // A balanced pair and a back reference may each read all of the string.
      if (pattern[at] == 'b' || (pattern[at] >= '0' && pattern[at] <= '9')) ways *= characters + 1;
      if (pattern[at] == 'b') at += 2;
    } else if (symbol == '?') {
      ways *= 2;
    } else if (symbol == '*' || symbol == '+' || symbol == '-') {
      ++repetitions;
    }
  }
  // k repetitions can share out up to n characters in "n + k choose k" ways.
  for (; repetitions > 0; --repetitions) ways *= (characters + repetitions) / repetitions;
  return ways * static_cast<double>(pattern.size() + 1);
}

}  // namespace allot
