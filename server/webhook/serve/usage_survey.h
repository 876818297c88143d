#pragma once

#include "server/judge/judge.h"
#include "server/webhook/serve/gauges.h"

namespace allot {

// What quotas, their members and nodes use, copied a slice at a time for one scrape.
class UsageSurvey {
 public:
  // The most series of each sort. ClusterQuotas come first, and of nodes those with the fewest slots left.
  static constexpr std::size_t max_quota_keys = 10'000;
  static constexpr std::size_t max_member_keys = 10'000;
  static constexpr std::size_t max_node_drivers = 200;

  // Returns whether there is more.
  bool look_on(const Judge& judge);
  void add_to(Gauges& gauges);

 private:
  // The holders of the first level are all members, each with the share that it is in.
  struct Copy {
    std::vector<LevelView> levels;
    std::vector<std::string> shares;
  };

  bool look_at_quotas(const Judge& judge);
  bool look_at_nodes(const Judge& judge);
  void add_nodes(Gauges& gauges);

  std::vector<Copy> quotas_;
  Totals::Key last_quota_;
  std::size_t quota_keys_ = 0;
  std::size_t member_keys_ = 0;
  std::size_t left_out_ = 0;
  bool has_quotas_ = false;
  WallTime now_;
  std::string last_node_;
  std::vector<std::pair<std::string, VolumeSlots::Usage>> nodes_;
};

}  // namespace allot
