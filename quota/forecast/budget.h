#pragma once

#include <string>
#include <vector>

#include "quota/forecast/forecaster.h"

namespace allot::forecasting {

// The policy to forecast under: the stored one, or one that is about to be.
struct Policy {
  const State& limit_ranges;
  std::shared_ptr<const std::vector<Standing>> standings;
};

Policy stored_policy(const Scene& scene, std::string_view ns);

// The quota keys that can stop a workload, side by side, so that a cost is one Amounts.
class Budget {
 public:
  struct Line {
    std::string key;
    const Quota* quota = nullptr;  // Null for a line that only measures.
    Quantity hard;
    Quantity kept;  // For other shares. It counts as used.
    bool per_namespace = false;
    const Metering* metering = nullptr;
    std::size_t meter = 0;  // Of the metering, or else among the gauges.
  };

  Budget(const Scene& scene, const Policy& policy);

  void add_gauge(std::string_view key);

  const std::vector<Line>& lines() const { return lines_; }
  const Amounts& used() const { return used_; }
  Amounts nothing() const { return Amounts(lines_.size()); }
  Amounts cost(const Object& object) const;

  // Whether `amounts` passes `hard` in that line.
  bool exceeds(std::size_t line, const Amounts& amounts) const {
    return lines_[line].quota != nullptr && amounts[line] > lines_[line].hard;
  }

 private:
  const State& state_;
  std::shared_ptr<const std::vector<Standing>> standings_;
  std::vector<Meter> gauges_;
  std::vector<Line> lines_;
  Amounts used_;
};

void add_times(Amounts& sum, const Amounts& each, std::int64_t times);

}  // namespace allot::forecasting
