#include "quota/forecast/budget.h"

#include "admission/objects/pod.h"

namespace allot::forecasting {

Policy stored_policy(const ForecastSources& sources, std::string_view ns) {
  return {sources.state, sources.totals.accounts(ns)};
}

// Reservations are left out: those of the workload's own pods would count twice.
Budget::Budget(const ForecastSources& sources, const Policy& policy) {
  for (const Account* account : policy.accounts)
    for (std::size_t index = 0; index < account->meters.size(); ++index) {
      const Meter& meter = account->meters[index];
      const bool made_by_controllers = meter.resource == Pod::resource_name || meter.resource == Claim::resource_name ||
                                       meter.resource == Workload::resource_of(Workload::Type::replica_set);
      if (!made_by_controllers || !sources.state.is_complete(meter.resource) ||
          why_unenforced(sources.state, sources.settings, meter))
        continue;
      lines_.push_back({meter, account, account->hard(index)});
      used_.push_back(account->total.stored[index]);
    }
}

void Budget::add_gauge(std::string_view key) {
  lines_.push_back({Meter(key)});
  used_.emplace_back();
}

Amounts Budget::cost(const Object& object) const {
  Amounts amounts = nothing();
  const Account* asked = nullptr;
  bool covered = true;
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    if (lines_[line].account != asked) {
      asked = lines_[line].account;
      covered = asked == nullptr || asked->covers(object);
    }
    if (covered) amounts[line] = lines_[line].meter.measure(object);
  }
  return amounts;
}

void add_times(Amounts& sum, const Amounts& each, std::int64_t times) {
  for (std::size_t line = 0; line < sum.size(); ++line) sum[line] += each[line] * times;
}

}  // namespace allot::forecasting
