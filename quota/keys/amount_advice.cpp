#include "quota/keys/amount_advice.h"

#include <fmt/core.h>
#include <array>
#include <cmath>

#include "admission/values/resource_list.h"

namespace allot {
namespace {

// A number of mebibytes or gibibytes that lost its suffix is below this, and nothing runs or is stored in so little.
constexpr std::int64_t least_bytes = 100'000;
// Bare numbers up to this read as gibibytes, and larger ones as mebibytes.
constexpr double most_gibibytes_of_memory = 32;
// Above a round number that stands for "no limit", and below 100M or 100Mi typed for 100m.
constexpr std::int64_t most_cores = 10'000'000;

std::string too_few_bytes(std::string_view resource, const Quantity& amount) {
  const std::string text = amount.to_string();
  const double bytes = amount.to_double();
  const std::string_view unit = resource == "storage" || bytes <= most_gibibytes_of_memory ? "Gi" : "Mi";
  if (!text.ends_with('m')) return fmt::format("{} is only {:g} bytes. Did you mean {:g}{}?", text, bytes, bytes, unit);
  return fmt::format("{} is {:g} bytes, since m means thousandths. Did you mean {}Mi?", text, bytes,
                     text.substr(0, text.size() - 1));
}

std::string too_many_cores(const Quantity& amount) {
  const std::string text = amount.to_string();
  const bool mega = text.ends_with('M') || text.ends_with("Mi");
  const double cores = amount.to_double();
  return fmt::format("{} is {} cores. {}", text, cores < 1e15 ? fmt::format("{:.0f}", cores) : "far too many",
                     mega ? fmt::format("Did you mean {}m?", text.substr(0, text.find('M')))
                          : "Write cores like 2, or thousandths like 500m.");
}

}  // namespace

bool is_in_bytes(std::string_view resource) {
  return resource == "memory" || resource == "storage" || resource == "ephemeral-storage" || is_huge_pages(resource);
}

std::string readable_bytes(const Quantity& amount, const Quantity& like) {
  constexpr std::array<std::string_view, 7> units{"", "K", "M", "G", "T", "P", "E"};
  double number = amount.to_double();
  if (number < 1 || number > 1e21) return amount.to_string();
  // A size such as 1.2Gi is not a whole number of bytes, and has lost its unit.
  const bool binary = like.format() == Quantity::Format::binary || like.is_zero() || like.to_string().ends_with('m');
  const double step = binary ? 1024 : 1000;
  std::size_t unit = 0;
  for (; number >= step && unit + 1 < units.size(); ++unit) number /= step;
  return fmt::format("{:g}{}{}", std::round(number * 100) / 100, !binary && unit == 1 ? "k" : units.at(unit),
                     binary && unit > 0 ? "i" : "");
}

std::optional<std::string> amount_mistake(std::string_view resource, const Quantity& amount) {
  const bool binary = amount.format() == Quantity::Format::binary;
  if (resource == "cpu")
    return amount > Quantity(binary ? least_bytes : most_cores) ? std::optional(too_many_cores(amount)) : std::nullopt;
  // Whoever writes Ki has chosen the unit.
  if (!amount.is_positive() || amount >= Quantity(binary ? 1024 : least_bytes)) return std::nullopt;
  return is_in_bytes(resource) ? std::optional(too_few_bytes(resource, amount)) : std::nullopt;
}

}  // namespace allot
