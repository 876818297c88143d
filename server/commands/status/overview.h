#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "admission/kinds/workloads/workload.h"
#include "admission/values/resource_list.h"
#include "quota/view/stored_status.h"

namespace allot {

// All that `allot status` has to say. Its text is as the user wrote it: the printers escape it.
struct Overview {
  using Basis = LineView::Basis;

  // From a status that allot wrote.
  struct Enforced {
    std::string status = "Unknown";
    std::string reason;
    std::string message;
    std::string mode;
    std::string exempt;
    bool stale = false;
  };
  // What the namespace that was asked about can add under one ClusterQuota.
  struct Room {
    std::string quota;
    ResourceList available;
  };
  // Its holders are the largest namespaces of a ClusterQuota, or the workloads and lone objects of a ResourceQuota.
  // Each share comes after its parent, and before that one's next sibling.
  struct QuotaUsage : LevelView {
    std::string parent;
    std::vector<Quota::Raise> raises;
    std::optional<Enforced> enforced;
    std::vector<WouldRefuse> would_refuse;
    std::vector<CapView> label_caps;
  };
  // A workload that has more pods than it wants, under a quota whose reserve is in use.
  struct ReserveHolder {
    std::shared_ptr<const Quota> quota;
    std::shared_ptr<const Workload> workload;
    std::int64_t extra_pods = 0;
    ResourceList used;  // By those pods.
    WallTime since;     // When its newest pod was made.
    bool is_lasting = false;
  };
  struct Blocked {
    std::string kind;
    std::string ns;
    std::string name;
    std::int64_t replicas = 0;
    std::int64_t fit = 0;
    std::vector<std::string> reasons;
  };
  struct NodeVolumes {
    std::string node;
    std::string driver;
    std::int64_t used = 0;
    std::int64_t limit = 0;
  };
  // Who holds one key of one quota. Each holder comes after the one that it is part of.
  struct Ranking {
    struct Entry {
      std::size_t depth = 0;
      std::string name;
      Quantity used;
    };

    std::shared_ptr<const Quota> quota;
    LineView line;
    std::vector<Entry> holders;
  };

  std::string ns;                 // Empty for all.
  bool is_whole_cluster = false;  // No name and no selector narrows it either.
  std::vector<QuotaUsage> quotas;
  std::vector<Room> rooms;
  std::vector<Blocked> blocked;
  std::vector<Blocked> at_risk;     // They run, but could not be recreated or rolled out.
  std::vector<Blocked> not_judged;  // Their WorkloadKind failed.
  std::vector<ReserveHolder> in_reserve;
  std::vector<NodeVolumes> nodes;  // Those near a limit, fullest first.
  Basis nodes_basis = Basis::counted;
  std::vector<std::string> uncovered;            // Namespaces that no quota binds.
  std::optional<std::vector<Ranking>> rankings;  // If a key was asked about.
  std::vector<std::string> notes;
};

// From this part of a limit on, a quota or a node is near it.
inline constexpr double near_limit = 0.8;

// "BestEffort", or "PriorityClass In (high, low)".
std::vector<std::string> say_scopes(const Quota& quota);

std::string overview_as_text(const Overview& overview, bool colour, bool wide);
std::string overview_as_json(const Overview& overview);

}  // namespace allot
