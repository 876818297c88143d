#include "admission/base/spelling.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "admission/base/text.h"

namespace allot {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view likely_spelling(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t longest_name = 253;
  if (word.size() > longest_name) return {};
  const std::string lower = lower_case(word);
  std::string_view best;
  std::size_t least = word.size() < 4 ? 2 : word.size() < 10 ? 3 : 4;  // Short words are all alike.
  for (const std::string_view candidate : candidates) {
    if (candidate.size() >= word.size() + least) continue;
    if (const std::size_t distance = edit_distance(lower, lower_case(candidate)); distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace allot
