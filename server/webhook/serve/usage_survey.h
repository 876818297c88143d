#pragma once

#include "server/webhook/rules/reporting/reports.h"
#include "server/webhook/serve/gauges.h"

namespace allot {

// What quotas, their members and nodes use, copied a slice at a time for one scrape.
class UsageSurvey {
 public:
  // The most series of each sort. ClusterQuotas come first, and teams share the rest evenly. Of nodes, those with the
  // fewest slots left come first.
  static constexpr std::size_t max_quota_keys = 10'000;
  static constexpr std::size_t max_member_keys = 10'000;
  static constexpr std::size_t max_node_drivers = 200;

  // Returns whether there is more.
  bool look_on(const Judge& judge);
  void add_to(Gauges& gauges);

 private:
  // One level, and for a ClusterQuota some of its members as holders, each with the share that it is in.
  struct Copy {
    LevelView level;
    std::vector<std::string> shares;
  };
  // How far one tree, or one ResourceQuota, has been copied.
  struct Progress {
    Party party;
    std::uint64_t serial = 0;  // Of its account.
    std::optional<std::size_t> root_copy;
    std::size_t next_level = 0;
    std::string last_member;
    bool has_members = false;  // Some are left to copy.
    // The keys that its turns have earned, and that it has not used.
    std::size_t level_credit = 0;
    std::size_t member_credit = 0;
  };

  bool list_quotas(const Judge& judge);
  void take_turns(const Judge& judge);
  void copy_level(const Judge& judge, const Account& account, Progress& progress);
  std::size_t copy_levels(const Judge& judge, const Account& account, Progress& progress);
  std::size_t copy_members(const Account& account, Progress& progress);
  bool look_at_nodes(const Judge& judge);
  void add_nodes(Gauges& gauges);

  std::vector<Copy> quotas_;
  Totals::Key last_quota_;
  bool has_listed_ = false;
  std::map<Totals::Key, Progress> progress_;
  FairQueue<Totals::Key> turns_;
  std::size_t quota_keys_ = 0;
  std::size_t member_keys_ = 0;
  std::size_t left_out_ = 0;
  WallTime now_;
  std::string last_node_;
  std::vector<std::pair<std::string, VolumeSlots::Usage>> nodes_;
};

// The series of what the leader writes.
void add_reports(Reports& reports, Gauges& gauges);

}  // namespace allot
