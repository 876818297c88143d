#pragma once

#include "server/judge/advisers.h"

namespace allot {

// An unchanging copy of all that the advisers read about some namespaces. It shares the objects, so it is made in a
// time that does not depend on how many there are. One thread at a time may use it, with no lock.
class Excerpt {
 public:
  Excerpt(const State& state, const Totals& totals, const JudgeSettings& settings);
  Excerpt(const Excerpt&) = delete;
  Excerpt& operator=(const Excerpt&) = delete;

  // These take the same state and totals.
  void add_namespace(const State& state, const Totals& totals, const std::string& ns);
  void add_review(const State& state, const Totals& totals, const Review& review);

  // For an object that was allowed a moment ago, and that the watch has not shown yet.
  void anticipate(ObjectPtr object) { state_.put(std::move(object)); }

  const ClusterFacts& facts() const { return facts_; }
  // About how many steps the advisers will take.
  std::size_t work() const { return work_; }

  // The first part of the chain. Judge::finish is the rest.
  Verdict judge(const Review& review) const;

  Rights rights;  // What the authorizer has said so far.

 private:
  const JudgeSettings settings_;
  const WallTime now_;
  State state_;
  Owners owners_{state_};
  StringMap<std::vector<QuotaView>> views_;
  Reach reach_;
  std::optional<QuotaView> divided_share_;
  std::vector<QuotaView> views_by_labels_;
  std::size_t work_ = 0;
  const ClusterFacts facts_;
};

}  // namespace allot
