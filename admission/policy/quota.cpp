#include "admission/policy/quota.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

constexpr std::array<std::string_view, 7> scope_names{"Terminating",          "NotTerminating",
                                                      "BestEffort",           "NotBestEffort",
                                                      "PriorityClass",        "CrossNamespacePodAffinity",
                                                      "VolumeAttributesClass"};

std::string read_scope_name(const Field& field) {
  const std::string_view name = field.required_text();
  if (std::find(scope_names.begin(), scope_names.end(), name) == scope_names.end())
    field.fail(in_quotes(name) + " is not a scope (use " + join({scope_names.begin(), scope_names.end()}, ", ") + ")");
  return std::string(name);
}

std::vector<Requirement> read_scopes(const Field& spec) {
  std::vector<Requirement> scopes;
  for (const Field scope : spec["scopes"].items()) scopes.push_back({.key = read_scope_name(scope)});
  for (const Field expression : spec["scopeSelector"]["matchExpressions"].items())
    scopes.push_back(read_scope_requirement(expression));
  return scopes;
}

// `cpu` and `requests.cpu` are one key.
bool is_same_key(std::string_view left, std::string_view right) {
  const auto bare = [](std::string_view key) {
    constexpr std::string_view prefix = "requests.";
    const std::size_t name = key.find(".pool.allot.dev/") == key.npos ? 0 : key.find('/') + 1;
    return std::pair(key.substr(0, name),
                     key.substr(name + (key.substr(name).starts_with(prefix) ? prefix.size() : 0)));
  };
  return bare(left) == bare(right);
}

// Reads a spec part by part. A stored quota loses only the parts that cannot be read.
class SpecReader {
 public:
  SpecReader(const Field& spec, bool stored, Quota& quota) : spec_(spec), stored_(stored), quota_(quota) {}

  // A bad amount costs one key. Bad scopes or a bad selector cost them all, since no one can tell whom they bind.
  void read() {
    attempt([&] {
      if (!quota_.is_share()) quota_.scopes = read_scopes(spec_);
      if (quota_.is_shared()) read_members();
      quota_.hard = amounts(spec_["hard"]);
      if (quota_.is_shared()) read_division();
    });
  }

 private:
  void attempt(auto read_part) {
    try {
      read_part();
    } catch (const BadInput& fault) {
      if (!stored_) throw;
      constexpr std::size_t max_faults = 20;
      if (quota_.faults.size() < max_faults) quota_.faults.emplace_back(fault.what());
    }
  }

  void require_few_keys(const Field& list) const {
    if (quota_.is_share() && list.members().size() > Quota::max_share_keys)
      list.fail(fmt::format("has more than {} keys", Quota::max_share_keys));
  }

  static void require_crd_size(const Field& list) {
    constexpr std::size_t most = 1024;
    if (list.members().size() > most) list.fail(fmt::format("has more than {} keys", most));
  }

  ResourceList amounts(const Field& list) {
    require_few_keys(list);
    std::vector<ResourceList::Entry> entries;
    for (const auto& member : list.members())
      attempt([&] { entries.push_back({std::string(member.first), read_quantity(member.second)}); });
    return ResourceList(std::move(entries));
  }

  void read_members() {
    if (quota_.is_share()) read_parent(spec_["parent"]);
    const Field field = spec_["namespaceSelector"];
    if (!field) field.fail("is required (write {} to select every namespace)");
    LabelSelector selector = read_label_selector(field);
    if (quota_.is_share() && weight_of(selector.requirements) > Quota::max_share_selector_bytes)
      field.fail("has too many values: give the namespaces a label in common");
    quota_.namespace_selector = std::move(selector);
  }

  void read_parent(const Field& parent) {
    const std::string_view kind = parent["kind"].required_text();
    const std::string name(parent["name"].required_text());
    const std::string ns = parent["namespace"].string();
    if (kind == "ClusterQuota") {
      quota_.division.parent = {Quota::cluster_resource_name, "", name};
    } else if (kind == "QuotaShare") {
      quota_.division.parent = {Quota::share_resource_name, ns.empty() ? quota_.ns : ns, name};
    } else {
      parent["kind"].fail(in_quotes(kind) + " cannot be divided (use ClusterQuota or QuotaShare)");
    }
  }

  void read_division() {
    Quota::Division& division = quota_.division;
    attempt([&] { division.shares_from = spec_["sharesFrom"].text(); });
    attempt([&] { read_caps(spec_["perNamespace"]); });
    attempt([&] { read_raises(spec_["raises"]); });
    if (quota_.is_share()) return attempt([&] { division.floor = amounts(spec_["floor"]); });
    attempt([&] { read_pools(spec_["pools"]); });
    attempt([&] {
      const Field field = spec_["mode"];
      const auto mode = field ? parse_mode(field.text()) : Mode::enforce;
      if (!mode) field.fail(in_quotes(field.text()) + " is not a mode (use enforce, warn or audit)");
      division.mode = *mode;
    });
  }

  bool has_hard(std::string_view key) const {
    return std::any_of(quota_.hard.begin(), quota_.hard.end(),
                       [&](auto& entry) { return is_same_key(entry.name, key); });
  }

  void read_caps(const Field& caps) {
    require_few_keys(caps);
    require_crd_size(caps);
    std::vector<ResourceList::Entry> fixed;
    std::vector<ResourceList::Entry> percents;
    for (const auto& member : caps.members())
      attempt([&] {
        const auto& [key, cap] = member;
        if (!cap || !cap.value()->IsString() || !cap.text().ends_with('%'))
          return fixed.push_back({std::string(key), read_quantity(cap)});
        const std::string_view digits = cap.text().substr(0, cap.text().size() - 1);
        const auto percent =
            digits.find_first_not_of("0123456789.") == digits.npos ? Quantity::parse(digits) : std::nullopt;
        if (!percent || *percent > Quantity(100))
          cap.fail(in_quotes(cap.text()) + " is not a percentage from 0% to 100%");
        if (!has_hard(key)) cap.fail("is a percentage of hard, which lacks this key");
        percents.push_back({std::string(key), *percent});
      });
    quota_.division.per_namespace = ResourceList(std::move(fixed));
    quota_.division.per_namespace_percent = ResourceList(std::move(percents));
  }

  // So that whoever reports on a raise finds it under the key that it raises.
  ResourceList spelt_as_hard(const ResourceList& list) const {
    std::map<std::string, Quantity> sums;
    for (const ResourceList::Entry& entry : list) {
      const auto same = std::find_if(quota_.hard.begin(), quota_.hard.end(),
                                     [&](auto& hard) { return is_same_key(hard.name, entry.name); });
      const std::string& key = same != quota_.hard.end() ? same->name : entry.name;
      sums[key] += entry.amount;
    }
    std::vector<ResourceList::Entry> entries;
    for (const auto& [key, amount] : sums) entries.push_back({key, amount});
    return ResourceList(std::move(entries));
  }

  void read_raises(const Field& raises) {
    if (raises.items().size() > Quota::max_raises)
      raises.fail(fmt::format("has more than {} entries", Quota::max_raises));
    for (const Field raise : raises.items())
      attempt([&] {
        const auto until = read_timestamp(raise["until"]);
        if (!until) raise["until"].fail("is required");
        require_crd_size(raise["by"]);
        for (const auto& member : raise["by"].members())
          attempt([&] {
            if (!has_hard(member.first)) member.second.fail("adds to hard, which lacks this key");
          });
        quota_.division.raises.push_back(
            {spelt_as_hard(amounts(raise["by"])), *until, printable(raise["reason"].text(), 256)});
      });
  }

  void read_pools(const Field& pools) {
    if (pools.members().size() > Quota::max_pools)
      pools.fail(fmt::format("has more than {} entries", Quota::max_pools));
    std::vector<Quota::Pool>& read = quota_.division.pools;
    for (const auto& member : pools.members())
      attempt([&] {
        const auto& [name, field] = member;
        if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != name.npos)
          field.fail("is not a pool's name (use a-z, 0-9 and -)");
        if (!field["nodeSelector"]) field["nodeSelector"].fail("is required");
        Quota::Pool pool{std::string(name), read_label_selector(field["nodeSelector"])};
        constexpr std::size_t max_taints = 16;
        if (field["taints"].items().size() > max_taints)
          field["taints"].fail(fmt::format("has more than {} entries", max_taints));
        for (const Field taint : field["taints"].items()) {
          taint["key"].required_text();
          const std::string_view effect = taint["effect"].required_text();
          if (effect != "NoSchedule" && effect != "NoExecute" && effect != "PreferNoSchedule")
            taint["effect"].fail(in_quotes(effect) +
                                 " is not an effect (use NoSchedule, NoExecute or PreferNoSchedule)");
          pool.taints.push_back(read_taint(taint));
        }
        read.push_back(std::move(pool));
      });
    std::sort(read.begin(), read.end(), [](const auto& left, const auto& right) { return left.name < right.name; });
  }

  const Field spec_;
  const bool stored_;
  Quota& quota_;
};

}  // namespace

QuotaRef Quota::ref() const {
  return {is_share() ? share_resource_name : is_shared() ? cluster_resource_name : resource_name, ns, name};
}

std::string Quota::short_title() const { return is_shared() ? title() : "quota " + name; }

ResourceList Quota::raised(WallTime now) const {
  if (division.raises.empty()) return hard;
  std::vector<ResourceList::Entry> entries(hard.begin(), hard.end());
  for (const Raise& raise : division.raises)
    for (const auto& [key, amount] : raise.by)
      for (ResourceList::Entry& entry : entries)
        if (now < raise.until && is_same_key(entry.name, key)) entry.amount += amount;
  return ResourceList(std::move(entries));
}

bool Quota::has_same_terms(const Quota& other) const {
  const auto terms = [](const Quota& one) {
    return std::tie(one.uid, one.generation, one.shed_kib, one.hard, one.scopes, one.namespace_selector, one.division,
                    one.faults, one.unseen_used, one.unseen_kept);
  };
  return terms(*this) == terms(other);
}

// With what its totals take. The status is left out, or allot's own writes could push a namespace past its budget.
std::size_t Quota::weight() const {
  constexpr std::size_t per_key = 400;
  std::size_t bytes = weight_of(scopes) + (namespace_selector ? weight_of(namespace_selector->requirements) : 0);
  for (const ResourceList* list : {&hard, &division.floor, &division.per_namespace, &division.per_namespace_percent})
    bytes += per_key * list->size() + 4 * weight_of(*list);
  for (const Raise& raise : division.raises) bytes += sizeof raise + raise.reason.size() + weight_of(raise.by);
  return sizeof(Quota) + bytes;
}

std::shared_ptr<Object> Quota::shed() const {
  auto kept = with_only_metadata<Quota>(*this);
  kept->generation = generation;
  kept->division.parent = division.parent;
  kept->faults = {"the quotas of its namespace are too large for allot to keep"};
  return kept;
}

Requirement read_scope_requirement(const Field& field) {
  const std::string name = read_scope_name(field["scopeName"]);
  Requirement requirement = read_requirement(field, "scopeName");
  if (!name.ends_with("Class") && requirement.op != Requirement::Operator::exists)
    field["operator"].fail("must be Exists for the scope " + name);
  return requirement;
}

void read_body(const Field& object, const ReadOptions& options, Quota& quota) {
  quota.generation = object["metadata"]["generation"].integer().value_or(0);
  SpecReader(object["spec"], options.stored, quota).read();
  quota.status = to_json(object["status"]);
  // Whoever may write a status may write anything. One that is far longer than its keys explain is not ours.
  if (quota.status.size() > quota.weight() + (quota.is_shared() ? 512 << 10 : 0)) quota.status = "null";
}

}  // namespace allot
