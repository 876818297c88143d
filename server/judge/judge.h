#pragma once

#include <memory>

#include "limits/volume_slots.h"
#include "quota/ledger/ledger.h"
#include "server/judge/excerpt.h"

namespace allot {

// The state, all that follows it, and the one chain of handlers. `serve`, `check`, `status` and the tests each have
// one. It takes no lock.
class Judge {
 public:
  // What is served is asked for forecasts only through an excerpt. A cache is served, and also holds each namespace to
  // its allowance.
  enum class Use { whole, served, cache };

  explicit Judge(JudgeSettings chosen = {}, Use use = Use::whole);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  // Runs the chain, in the mode that the settings and the namespace give.
  Verdict judge(const Review& review, Context context);

  // For a caller that holds a lock, and must not hold it long. Unless `judge` is quick enough, an
  // excerpt's own `judge` runs with no lock, and `finish` takes its verdict. `weight` is the review's.
  bool needs_excerpt(const Review& review, std::size_t weight) const;
  std::unique_ptr<Excerpt> excerpt_for(const Review& review, Rights rights = {}) const;
  Verdict finish(const Review& review, Context context, Verdict so_far);
  // About how many steps `finish` takes.
  std::size_t work_to_finish(const Review& review) const;

  // Whether a quota or a limit could refuse it.
  bool is_metered(const Review& review) const;

  // By resource: the stored WorkloadKinds, and those of the settings that none replaces.
  using Descriptions = std::map<std::string, std::shared_ptr<const WorkloadKind>, std::less<>>;
  const Descriptions& descriptions() const { return descriptions_; }
  std::shared_ptr<const WorkloadKind> describe(std::string_view resource) const;

  std::vector<std::string_view> handler_names() const;

  // Changes the state as the API server would after allowing `review`.
  void store(const Review& review);
  // Runs `fill`, which puts many objects into the state, and counts them once, afterwards.
  void load(WallTime now, const std::function<void()>& fill);
  // Ends the grace of pods, and raises.
  void advance_to(WallTime now);

  JudgeSettings settings;
  State state;
  VolumeSlots volumes{state, settings.held_back_slots};
  Ledger ledger{state};
  Owners owners{state};
  const Viewer viewer{state, settings.quota};
  const ClusterFacts facts;

 private:
  std::vector<Handler> list_keepers();

  void gather_descriptions();

  Descriptions descriptions_;
  std::vector<Handler> advisers_;
  std::vector<Handler> keepers_;
};

}  // namespace allot
