#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "admission/values/resource_list.h"
#include "quota/keys/meter.h"
#include "quota/ledger/totals.h"
#include "quota/view/would_refuse.h"

namespace allot {

// All that `allot status` has to say. Its text is as the user wrote it: the printers escape it.
struct Overview {
  // Where an amount in use comes from.
  enum class Basis {
    counted,   // From the objects, all of which were read.
    reported,  // From the quota's status, since some were not.
    at_least,  // From those that were read.
    no_effect,
  };

  struct Line {
    Meter meter;
    std::optional<Quantity> hard;  // A share may have a key only for its floor, or for those below it.
    Quantity used;
    Basis basis = Basis::counted;
    Quantity floor;
    Quantity kept;
    std::optional<Quantity> per_namespace;
    std::optional<Quantity> available;

    bool is_known() const { return basis == Basis::counted || basis == Basis::reported; }
    Quantity free() const { return free_of(*hard, used); }
  };
  // A namespace of a ClusterQuota, or a workload or lone object of a ResourceQuota.
  struct User {
    std::string name;
    std::vector<Quantity> used;  // For each line.
    std::size_t main_line = 0;   // That of which it takes the largest part.
  };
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
  struct QuotaUsage {
    std::string_view kind;
    std::string ns;
    std::string name;
    std::vector<std::string> scopes;
    std::vector<Line> lines;
    std::vector<User> users;  // The largest, first.

    // Only for a ClusterQuota or a share. Each share comes after its parent, and before that one's next sibling.
    std::size_t depth = 0;
    std::string parent;
    bool is_divided = false;
    std::size_t members = 0;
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

std::string overview_as_text(const Overview& overview, bool colour, bool wide);
std::string overview_as_json(const Overview& overview);

}  // namespace allot
