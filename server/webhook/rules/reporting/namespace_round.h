#pragma once

#include "admission/kinds/cluster/namespace.h"
#include "admission/state.h"

namespace allot {

// Visits every Namespace again and again, a few at a time, to find what no event has announced.
class NamespaceRound {
 public:
  // Calls `visit(const Namespace&)` for the next few, if it is time for them.
  void go_on(const State& state, Instant now, auto visit) {
    if (now < next_at_) return;
    const ObjectStore& namespaces = state.in(Namespace::resource_name, "");
    auto at = namespaces.upper_bound(last_);
    for (int left = per_slice; left > 0 && at != namespaces.end(); --left, ++at) {
      last_ = (*at)->name;
      if (const auto* ns = as<Namespace>(*at)) visit(*ns);
    }
    if (at == namespaces.end()) last_.clear();
    next_at_ = now + (last_.empty() ? between_rounds : between_slices);
  }
  Instant next_at() const { return next_at_; }

 private:
  static constexpr int per_slice = 50;
  static constexpr std::chrono::milliseconds between_slices{20};
  static constexpr std::chrono::milliseconds between_rounds{250};

  std::string last_;
  Instant next_at_;
};

}  // namespace allot
