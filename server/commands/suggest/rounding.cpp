#include "server/commands/suggest/rounding.h"

#include <vector>

namespace allot {
namespace {

// Largest first.
std::vector<Quantity> steps_of(Unit unit) {
  std::vector<Quantity> steps;
  if (unit == Unit::bytes)
    for (int power = 60; power >= 0; --power)
      steps.push_back(Quantity(std::int64_t{1} << power).in_format(Quantity::Format::binary));
  for (int power = 15; unit != Unit::bytes && power >= (unit == Unit::cores ? -3 : 0); --power)
    for (const char* digit : {"5e", "1e"})
      steps.push_back(Quantity::parse(digit + std::to_string(power))->in_format(Quantity::Format::decimal));
  return steps;
}

Quantity round_up_to(const Quantity& amount, const Quantity& step) {
  const Quantity below = step * amount.times_fitting(step);
  return (below < amount ? below + step : below).in_format(step.format());
}

}  // namespace

Quantity round_up_nicely(const Quantity& amount, Unit unit) {
  const std::vector<Quantity> steps = steps_of(unit);
  for (const Quantity& step : steps)
    if (Quantity rounded = round_up_to(amount, step); rounded >= amount && rounded * 10 <= amount * 11) return rounded;
  return std::max(amount, round_up_to(amount, steps.back()));
}

Quantity percent_of(const Quantity& amount, std::int64_t percent, Unit unit) {
  const Quantity least = steps_of(unit).back();
  const Quantity hundred = least * 100;
  return (least * round_up_to(amount * percent, hundred).times_fitting(hundred)).in_format(amount.format());
}

}  // namespace allot
