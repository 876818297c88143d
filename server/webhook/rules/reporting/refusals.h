#pragma once

#include <map>
#include <vector>

#include "admission/review.h"
#include "admission/state.h"
#include "admission/verdict.h"

namespace allot {

// One workload's writes that a quota refused, or would have in enforce mode.
struct Refusal {
  struct Key {
    std::string ns;
    std::string workload;  // Kind/name.
    QuotaRef quota;
    std::string key;
    Mode mode = Mode::enforce;

    auto operator<=>(const Key&) const = default;
  };

  Key key;
  std::int64_t count = 0;
  WallTime last;
  Uid uid;  // The workload's, if it is known.
  std::string message;
};

// Those since they were last taken. Each namespace has its own bound, and the rest of its workloads count as one.
class Refusals {
 public:
  static constexpr std::size_t max_per_namespace = 16;
  static constexpr std::size_t max_in_all = 4096;
  static constexpr std::string_view others = "(others)";

  void note(const State& state, const Review& review, const Verdict& verdict, WallTime now);
  void add(Refusal refusal);
  std::vector<Refusal> take();

 private:
  std::map<Refusal::Key, Refusal> pending_;
  StringMap<std::size_t> per_namespace_;
};

}  // namespace allot
