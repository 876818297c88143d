#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/node.h"
#include "admission/kinds/object.h"
#include "admission/policy/quota_key.h"
#include "admission/values/labels.h"
#include "admission/values/mode.h"
#include "admission/values/resource_list.h"

namespace allot {

// Names a ResourceQuota, a ClusterQuota or a QuotaShare.
struct QuotaRef {
  std::string_view resource;
  std::string ns;
  std::string name;

  auto operator<=>(const QuotaRef&) const = default;
};

// A ResourceQuota, a ClusterQuota, which has no namespace, or a QuotaShare, which divides one.
struct Quota final : Object {
  static constexpr std::string_view resource_name = "resourcequotas";
  static constexpr std::string_view cluster_resource_name = "clusterquotas.allot.dev";
  static constexpr std::string_view share_resource_name = "quotashares.allot.dev";

  static constexpr std::size_t max_pools = 32;
  static constexpr std::size_t max_raises = 32;
  static constexpr std::size_t max_reserve_users = 16;
  static constexpr std::size_t max_label_caps = 4;
  static constexpr std::size_t max_cap_keys = 16;  // In a cap by label, and in each of its overrides.
  static constexpr std::size_t max_overrides = 256;
  static constexpr std::size_t max_units = 8;
  static constexpr std::size_t max_unit_terms = 32;
  static constexpr std::size_t max_limit_items = 8;
  static constexpr std::size_t max_share_keys = 64;  // In each of a share's lists.
  static constexpr std::size_t max_share_selector_bytes = 32 << 10;

  // For each key either an amount, or a percentage of the level's `hard` with its raises.
  struct Portions {
    ResourceList amounts;
    ResourceList percents;  // Its keys are spelt as in `hard`.

    bool empty() const { return amounts.empty() && percents.empty(); }
    bool operator==(const Portions&) const = default;
  };
  struct Raise {
    ResourceList by;  // Its keys are spelt as in `hard`.
    WallTime until;
    std::string reason;
    bool operator==(const Raise&) const = default;
  };
  struct Pool {
    std::string name;
    LabelSelector selector;
    std::vector<Node::Taint> taints;
    bool operator==(const Pool&) const = default;
  };
  // The part of `hard` that only pods which replace others, and the writes of `users`, may take.
  struct Reserve {
    Portions amounts;  // Its keys are spelt as in `hard`.
    std::vector<std::string> users;
    bool operator==(const Reserve&) const = default;
  };
  // A limit for each value of one label, of pods or else of namespaces.
  struct LabelCap {
    bool is_of_pods = true;
    std::string label;
    Portions hard;
    std::map<std::string, Portions> overrides;  // By value.
    bool refuses_unlabelled = true;             // Otherwise all that lacks the label counts as one more value.
    bool operator==(const LabelCap&) const = default;
  };
  // A weighted sum of other keys.
  struct Unit {
    struct Term {
      std::string key;
      Quantity weight;
      Quantity per{1};
      bool operator==(const Term&) const = default;
    };

    std::string name;
    std::vector<Term> terms;
    bool operator==(const Unit&) const = default;
  };
  // A budget of resource-hours for each period.
  struct Hours {
    enum class Period { day, week, month };

    Period period = Period::month;
    ResourceList hard;
    bool meters_without_deadline = false;  // Otherwise a pod with no deadline is refused.
    bool operator==(const Hours&) const = default;
  };
  // All that only a ClusterQuota or a QuotaShare has.
  struct Division {
    std::optional<QuotaRef> parent;
    ResourceList floor;
    Portions per_namespace;
    std::vector<Raise> raises;
    Reserve reserve;
    std::vector<LabelCap> per_label;
    Hours hours;
    std::string shares_from;

    // Only a ClusterQuota has these.
    std::optional<LabelSelector> pod_selector;
    std::vector<Pool> pools;  // By name.
    std::vector<Unit> units;
    std::vector<LimitRange::Item> limits;
    std::string limits_json;  // The same list as it was written, or empty.
    Mode mode = Mode::enforce;

    bool operator==(const Division&) const = default;
  };

  ResourceList hard;
  std::vector<Requirement> scopes;                  // `scopes`, then `scopeSelector`. An object must match them all.
  std::optional<LabelSelector> namespace_selector;  // Without one, a ClusterQuota or a share has no members.
  Division division;
  std::vector<QuotaKey> keys;  // Every key that is named above, in the order of their text.
  std::int64_t generation = 0;
  std::vector<std::string> faults;  // What could not be read of a stored quota, and so is not enforced.
  std::string status;               // As JSON, for `read_status`. No verdict of the webhook depends on it.

  // For `check` and `status`: what objects use that they cannot see, and what is kept for shares that they cannot.
  ResourceList unseen_used;
  ResourceList unseen_kept;

  bool is_cluster_quota() const { return resource == cluster_resource_name; }
  bool is_share() const { return resource == share_resource_name; }
  // Whether it may span namespaces.
  bool is_shared() const { return resource != resource_name; }
  std::string_view kind() const { return is_share() ? "QuotaShare" : is_shared() ? "ClusterQuota" : "ResourceQuota"; }
  QuotaRef ref() const;
  bool selects(const Labels& labels) const { return namespace_selector && namespace_selector->matches(labels); }

  // Visits every list of amounts in the spec, with the path of its field, such as "hard" or "raises[0].by".
  void for_each_list(const std::function<void(const std::string& field, const ResourceList& list)>& visit) const;
  // Visits every key in those lists and in the terms of units, with the path of its own field.
  void for_each_key(const std::function<void(const std::string& path, const std::string& text)>& visit) const;
  // `text` must be one of those keys.
  const QuotaKey& key(std::string_view text) const;

  // As a message about one namespace names it: "quota q", "ClusterQuota team" or "QuotaShare leads/vision".
  std::string short_title() const;
  // "ResourceQuota web/q".
  std::string title() const { return std::string(kind()) + " " + qualified_name(ns, name); }

  // `hard` with the raises that last beyond `now`.
  ResourceList raised(WallTime now) const;
  bool has_same_spec(const Quota& other) const;
  // Whether the totals of one version hold for the other.
  bool has_same_terms(const Quota& other) const;

  std::size_t weight() const override;
  std::shared_ptr<Object> shed() const override;
};

// One entry of a scope selector.
Requirement read_scope_requirement(const Field& field);

// Reads all of a spec but its members. What only the root of a tree may say comes from `root_terms`, and the limits of
// the level itself from `level_terms`: a spec has both in one object, and an AppliedQuota has them apart. A `stored`
// quota loses only the parts that cannot be read. For any other, a fault throws BadInput.
void read_terms(const Field& root_terms, const Field& level_terms, bool stored, Quota& quota);

void read_body(const Field& object, const ReadOptions& options, Quota& quota);

}  // namespace allot
