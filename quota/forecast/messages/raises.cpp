#include "quota/forecast/messages/raises.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "admission/base/text.h"

namespace allot {
namespace {

// Rounds `amount` up to whole Gi, Mi or ones, whichever is the largest that `model` is a multiple of.
Quantity as_round_as(const Quantity& model, const Quantity& amount) {
  for (const Quantity& unit : {Quantity(1 << 30), Quantity(1 << 20), Quantity(1)}) {
    if (unit * model.times_fitting(unit) != model) continue;
    const Quantity below = unit * amount.times_fitting(unit);
    return below < amount ? std::max(amount, below + unit) : amount;
  }
  return amount;
}

}  // namespace

void Raises::add(const std::vector<Demand>& demands) {
  for (const Demand& demand : demands) {
    Total& total = totals_[demand.line];
    total.unmet += demand.unmet;
    total.headroom = std::max(total.headroom, demand.headroom);
  }
}

Quantity Raises::enough_for(const Demand& demand) const {
  const auto total = totals_.find(demand.line);
  if (total == totals_.end()) return demand.need;
  return demand.need + total->second.unmet - demand.unmet +
         std::max(total->second.headroom - demand.headroom, Quantity());
}

void Raises::widen(Forecast& forecast) const {
  for (Finding& finding : forecast.findings) {
    if (finding.raise.empty()) continue;
    std::vector<Demand> raise = finding.raise;
    for (Demand& demand : raise) demand.need = enough_for(demand);
    const auto differs = [](const Demand& wide, const Demand& own) {
      return wide.need > wide.hard && wide.need != own.need;
    };
    const bool is_wider = !std::equal(raise.begin(), raise.end(), finding.raise.begin(), std::not_fn(differs));
    const std::string own_advice = say_raise(finding.raise);
    if (const std::size_t at = finding.message.rfind(own_advice); is_wider && at != std::string::npos)
      finding.message.replace(at, own_advice.size(), say_raise(raise) + ", which covers other workloads too");
  }
}

Quantity hard_to_advise(const Demand& demand) {
  Quantity hard = demand.need;
  const Quantity all(100);
  const Quantity* percent = demand.quota->division.reserve.amounts.percents.find(demand.key);
  if (percent != nullptr && *percent < all && !demand.per_namespace && demand.need > demand.hard) {
    const Quantity lacking = demand.need - demand.hard;
    const Quantity outside_reserve = all - *percent;
    const std::array terms{Quantity::Weighted{&lacking, &all, &outside_reserve}};
    hard = as_round_as(demand.need, demand.hard + Quantity::weighted_sum(terms));
  }
  return hard.in_format((demand.hard.is_zero() ? demand.need : demand.hard).format());
}

std::string say_raise(const std::vector<Demand>& raise) {
  const auto amount = [](const Demand& one) { return hard_to_advise(one).to_string(); };
  const auto part_of = [](const Demand& one) -> std::string {
    if (!one.label.empty()) return "the cap for " + one.label + " of ";
    return one.per_namespace ? "the perNamespace of " : "";
  };
  const Demand& first = raise.front();
  std::vector<std::string> more;
  for (const Demand& other : raise) {
    if (&other == &first || other.need <= other.hard) continue;
    const bool is_beside_first = other.quota == first.quota && !other.per_namespace && !first.per_namespace;
    const std::string where = is_beside_first ? "" : " in " + part_of(other) + other.quota->short_title();
    more.push_back(fmt::format("{}{} to {}", other.key, where, amount(other)));
  }
  return fmt::format("{}{} to {}{}", part_of(first), first.quota->name, amount(first),
                     more.empty() ? "" : fmt::format(" (also {})", join(more, ", ")));
}

}  // namespace allot
