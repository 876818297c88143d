#pragma once

#include <string>
#include <vector>

#include "admission/kinds/workloads/autoscaler.h"
#include "quota/forecast/model/forecast.h"
#include "quota/handlers/cluster_facts.h"

namespace allot::forecasting {

inline constexpr std::string_view revisions_resource = "controllerrevisions.apps";

// The policy to forecast under: the stored one, or one that is about to be.
struct Policy {
  const State& limit_ranges;
  std::shared_ptr<const std::vector<QuotaView>> views;
  const Autoscaler* autoscaler = nullptr;  // In place of the stored one of its name.
};

Policy stored_policy(const ClusterFacts& facts, std::string_view ns);

// The quota keys that can stop a workload, side by side, so that a cost is one Amounts.
class Budget {
 public:
  struct Line {
    std::string key;
    std::shared_ptr<const Quota> quota;  // Null for a line that only measures.
    Quantity hard;
    Quantity kept;               // For other shares, and as the reserve. It counts as used.
    bool per_namespace = false;  // The limit is for each namespace, or for each value of a label.
    const Metering* metering = nullptr;
    std::size_t meter = 0;  // Of the metering, or else among the gauges.
    std::uint64_t id = 0;   // The same in every namespace under this limit.
    // Equal for the namespaces that can use the room which any of them frees. Across shares, a floor would keep it.
    std::uint64_t heirs_id = 0;
    Quantity reserve;  // The part of `kept` that a pod which replaces another may take.
    const CapByLabel* cap = nullptr;
    std::string value;  // Of the cap's label.
  };

  // With `all_keys` it has those too that no controller uses. Of caps by a label of pods, it has the values of
  // `workload`, or if that is null, those of the workloads in the namespace.
  Budget(const ClusterFacts& facts, const Policy& policy, std::string_view ns, bool all_keys = false,
         const Workload* workload = nullptr);

  void add_gauge(std::string_view key);

  const std::vector<Line>& lines() const { return lines_; }
  const State& state() const { return state_; }
  const std::vector<QuotaView>& views() const { return *views_; }
  const Amounts& used() const { return used_; }
  Amounts nothing() const { return Amounts(lines_.size()); }
  Amounts cost(const Charge& charge) const;

  // Whether `amounts` passes `hard` in that line.
  bool exceeds(std::size_t line, const Amounts& amounts) const {
    return lines_[line].quota != nullptr && amounts[line] > lines_[line].hard;
  }
  Demand demand(std::size_t line, Quantity need) const;

 private:
  void add_line(const QuotaView& view, const LevelView& level, Line line, std::string_view whose, const Quantity& used);

  const State& state_;
  std::shared_ptr<const std::vector<QuotaView>> views_;
  std::vector<Meter> gauges_;
  std::vector<Line> lines_;
  Amounts used_;
};

void add_times(Amounts& sum, const Amounts& each, std::int64_t times);
inline Amounts plus(Amounts sum, const Amounts& each, std::int64_t times = 1) {
  add_times(sum, each, times);
  return sum;
}

}  // namespace allot::forecasting
