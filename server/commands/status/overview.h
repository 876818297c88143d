#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

  std::string ns;  // Empty for all.
  std::vector<QuotaUsage> quotas;
  std::vector<Room> rooms;
  std::vector<Blocked> blocked;
  std::vector<Blocked> at_risk;    // They run, but could not be recreated or rolled out.
  std::vector<NodeVolumes> nodes;  // Those near a limit, fullest first.
  Basis nodes_basis = Basis::counted;
  std::vector<std::string> notes;
};

// From this part of a limit on, a quota or a node is near it.
inline constexpr double near_limit = 0.8;

// "BestEffort", or "PriorityClass In (high, low)".
std::vector<std::string> say_scopes(const Quota& quota);

std::string overview_as_text(const Overview& overview, bool colour, bool wide);
std::string overview_as_json(const Overview& overview);

}  // namespace allot
