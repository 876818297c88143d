// Reads the spec of a ResourceQuota, a ClusterQuota or a QuotaShare.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "admission/base/string_map.h"
#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/kinds/metadata_faults.h"
#include "admission/policy/quota.h"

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

void read_parent(const Field& parent, Quota& quota) {
  const std::string_view kind = parent["kind"].required_text();
  const std::string name(parent["name"].required_text());
  const std::string ns = parent["namespace"].string();
  if (kind == "ClusterQuota") {
    quota.division.parent = {Quota::cluster_resource_name, "", name};
  } else if (kind == "QuotaShare") {
    quota.division.parent = {Quota::share_resource_name, ns.empty() ? quota.ns : ns, name};
  } else {
    parent["kind"].fail(in_quotes(kind) + " cannot be divided (use ClusterQuota or QuotaShare)");
  }
}

void read_members(const Field& spec, Quota& quota) {
  if (quota.is_share()) read_parent(spec["parent"], quota);
  const Field field = spec["namespaceSelector"];
  if (!field) field.fail("is required (write {} to select every namespace)");
  LabelSelector selector = read_label_selector(field);
  if (quota.is_share() && weight_of(selector.requirements) > Quota::max_share_selector_bytes)
    field.fail("has too many values: give the namespaces a label in common");
  quota.namespace_selector = std::move(selector);
}

// Reads one part of a spec. If the quota is stored, a fault is noted in it and costs only that part.
void read_part(bool stored, Quota& quota, auto read) {
  try {
    read();
  } catch (const BadInput& fault) {
    if (!stored) throw;
    constexpr std::size_t max_faults = 20;
    if (quota.faults.size() < max_faults) quota.faults.emplace_back(fault.what());
  }
}

class TermsReader {
 public:
  TermsReader(bool stored, Quota& quota) : stored_(stored), quota_(quota), division_(quota.division) {}

  void read_level(const Field& terms) {
    quota_.hard = amounts(terms["hard"]);
    if (!quota_.is_shared()) return;
    for (const auto& entry : quota_.hard) hard_spellings_.emplace(QuotaKey(entry.name).meaning, entry.name);
    attempt([&] { division_.shares_from = terms["sharesFrom"].text(); });
    attempt([&] { division_.per_namespace = portions(terms["perNamespace"]); });
    attempt([&] { read_raises(terms["raises"]); });
    attempt([&] { read_reserve(terms["reserve"]); });
    attempt([&] { read_label_caps(terms["perLabel"]); });
    attempt([&] { read_hours(terms["hours"]); });
    if (quota_.is_share()) attempt([&] { division_.floor = amounts(terms["floor"]); });
  }

  void read_root(const Field& terms) {
    attempt([&] { read_pools(terms["pools"]); });
    attempt([&] { read_units(terms["units"]); });
    attempt([&] {
      require_at_most(Quota::max_limit_items, terms["limits"].items().size(), terms["limits"], "entries");
      division_.limits = read_limit_items(terms["limits"]);
      if (!division_.limits.empty()) division_.limits_json = to_json(terms["limits"]);
    });
    attempt([&] {
      const Field field = terms["mode"];
      const auto mode = field ? parse_mode(field.text()) : Mode::enforce;
      if (!mode) field.fail(in_quotes(field.text()) + " is not a mode (use enforce, warn or audit)");
      division_.mode = *mode;
    });
  }

 private:
  void attempt(auto read) { read_part(stored_, quota_, read); }

  static void require_at_most(std::size_t most, std::size_t count, const Field& list, std::string_view what) {
    if (count > most) list.fail(fmt::format("has more than {} {}", most, what));
  }

  void require_few_keys(const Field& list) const {
    constexpr std::size_t most_in_crd = 1024;
    require_at_most(quota_.is_share() ? Quota::max_share_keys : most_in_crd, list.members().size(), list, "keys");
  }

  ResourceList amounts(const Field& list) {
    if (quota_.is_share()) require_few_keys(list);
    std::vector<ResourceList::Entry> entries;
    for (const auto& member : list.members())
      attempt([&] { entries.push_back({std::string(member.first), read_quantity(member.second)}); });
    return ResourceList(std::move(entries));
  }

  // For a key that refers to `hard`, how `hard` spells it, or null. Only a request can be meant by nvidia.com/gpu.
  const std::string* spelling_in_hard(std::string_view text) const {
    const QuotaKey key(text);
    if (const std::string* same = find_in(hard_spellings_, key.meaning)) return same;
    const std::size_t name_starts = key.pool.empty() ? 0 : key.pool.size() + pool_infix.size();
    return find_in(hard_spellings_, std::string(text).insert(name_starts, "requests."));
  }

  Quota::Portions portions(const Field& list) {
    require_few_keys(list);
    std::vector<ResourceList::Entry> fixed;
    std::vector<ResourceList::Entry> percents;
    for (const auto& member : list.members())
      attempt([&] {
        const auto& [key, portion] = member;
        if (!portion || !portion.value()->IsString() || !portion.text().ends_with('%'))
          return fixed.push_back({std::string(key), read_quantity(portion)});
        const std::string_view digits = portion.text().substr(0, portion.text().size() - 1);
        const auto percent =
            digits.find_first_not_of("0123456789.") == digits.npos ? Quantity::parse(digits) : std::nullopt;
        if (!percent || *percent > Quantity(100))
          portion.fail(in_quotes(portion.text()) + " is not a percentage from 0% to 100%");
        const std::string* spelling = spelling_in_hard(key);
        if (spelling == nullptr) portion.fail("is a percentage of hard, which lacks this key");
        percents.push_back({*spelling, *percent});
      });
    return {ResourceList(std::move(fixed)), ResourceList(std::move(percents))};
  }

  void read_raises(const Field& raises) {
    require_at_most(Quota::max_raises, raises.items().size(), raises, "entries");
    for (const Field raise : raises.items())
      attempt([&] {
        const auto until = read_timestamp(raise["until"]);
        if (!until) raise["until"].fail("is required");
        require_few_keys(raise["by"]);
        ResourceList by;
        for (const auto& member : raise["by"].members())
          attempt([&] {
            const std::string* spelling = spelling_in_hard(member.first);
            if (spelling == nullptr) member.second.fail("adds to hard, which lacks this key");
            by.add(ResourceList({{*spelling, read_quantity(member.second)}}));
          });
        // With an offset, the last hours of the year 9999 lie past the last time that can be written in UTC.
        static const WallTime last = *parse_timestamp("9999-12-31T23:59:59Z");
        division_.raises.push_back({std::move(by), std::min(*until, last), printable(raise["reason"].text(), 256)});
      });
  }

  void read_reserve(const Field& reserve) {
    require_at_most(Quota::max_reserve_users, reserve["users"].items().size(), reserve["users"], "entries");
    for (const Field user : reserve["users"].items()) division_.reserve.users.emplace_back(user.required_text());
    Quota::Portions read = portions(reserve["amounts"]);
    std::vector<ResourceList::Entry> fixed;
    for (const auto& entry : read.amounts)
      attempt([&] {
        const Field field = reserve["amounts"][entry.name];
        const std::string* spelling = spelling_in_hard(entry.name);
        if (spelling == nullptr) field.fail("is a part of hard, which lacks this key");
        if (!stored_ && entry.amount > quota_.hard.amount_of(*spelling)) field.fail("is more than hard");
        fixed.push_back({*spelling, entry.amount});
      });
    division_.reserve.amounts = {ResourceList(std::move(fixed)), std::move(read.percents)};
  }

  void read_label_caps(const Field& caps) {
    require_at_most(Quota::max_label_caps, caps.items().size(), caps, "entries");
    for (const Field field : caps.items()) attempt([&] { division_.per_label.push_back(read_label_cap(field)); });
  }

  Quota::LabelCap read_label_cap(const Field& field) {
    if (static_cast<bool>(field["pod"]) == static_cast<bool>(field["namespace"]))
      field.fail("needs one of pod and namespace, with the name of a label");
    const Field label = field["pod"] ? field["pod"] : field["namespace"];
    Quota::LabelCap cap{.is_of_pods = static_cast<bool>(field["pod"]), .label = std::string(label.required_text())};
    if (!is_qualified_name(cap.label)) label.fail(in_quotes(cap.label) + " is not the name of a label");
    const auto amounts_of = [&](const Field& list) {
      require_at_most(Quota::max_cap_keys, list.members().size(), list, "keys");
      return portions(list);
    };
    if (field["hard"].members().empty()) field["hard"].fail("is required");
    cap.hard = amounts_of(field["hard"]);
    require_at_most(Quota::max_overrides, field["overrides"].members().size(), field["overrides"], "entries");
    for (const auto& [value, list] : field["overrides"].members()) {
      if (!is_label_value(value)) list.fail("is not under a value that a label can have");
      cap.overrides.emplace(value, amounts_of(list));
    }
    cap.refuses_unlabelled = choose(field["unlabelled"], {"Refuse", "Together"}) == "Refuse";
    return cap;
  }

  // The first word is the default.
  static std::string_view choose(const Field& field, std::initializer_list<std::string_view> words) {
    if (!field) return *words.begin();
    if (std::find(words.begin(), words.end(), field.text()) == words.end())
      field.fail(in_quotes(field.text()) + " is not one of " + join({words.begin(), words.end()}, ", "));
    return field.text();
  }

  void read_hours(const Field& field) {
    using Period = Quota::Hours::Period;
    if (!field) return;
    if (field["hard"].members().empty()) field["hard"].fail("is required");
    require_at_most(Quota::max_cap_keys, field["hard"].members().size(), field["hard"], "keys");
    const std::string_view period = choose(field["period"], {"Month", "Week", "Day"});
    Quota::Hours hours{.hard = amounts(field["hard"]),
                       .meters_without_deadline = choose(field["withoutDeadline"], {"Refuse", "Meter"}) == "Meter"};
    if (period != "Month") hours.period = period == "Week" ? Period::week : Period::day;
    division_.hours = std::move(hours);
  }

  static void require_plain_name(std::string_view name, const Field& field, std::string_view what) {
    if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != name.npos)
      field.fail(fmt::format("is not a {}'s name (use a-z, 0-9 and -)", what));
  }

  void read_units(const Field& units) {
    require_at_most(Quota::max_units, units.members().size(), units, "entries");
    for (const auto& member : units.members())
      attempt([&] {
        const auto& [name, terms] = member;
        require_plain_name(name, terms, "unit");
        if (terms.items().empty()) terms.fail("needs at least one term");
        require_at_most(Quota::max_unit_terms, terms.items().size(), terms, "terms");
        Quota::Unit unit{std::string(name)};
        for (const Field term : terms.items()) unit.terms.push_back(read_unit_term(term));
        division_.units.push_back(std::move(unit));
      });
  }

  static Quota::Unit::Term read_unit_term(const Field& field) {
    const QuotaKey key(field["key"].required_text());
    if (key.measure == QuotaKey::Measure::unit) field["key"].fail("is a unit, and a unit may not refer to one");
    if (key.measure == QuotaKey::Measure::namespaces) field["key"].fail("counts namespaces, which a unit may not");
    if (!field["weight"]) field["weight"].fail("is required");
    Quota::Unit::Term term{key.text, read_exact_quantity(field["weight"])};
    if (field["per"]) term.per = read_exact_quantity(field["per"]);
    if (!term.per.is_positive()) field["per"].fail("must be greater than 0");
    return term;
  }

  void read_pools(const Field& pools) {
    require_at_most(Quota::max_pools, pools.members().size(), pools, "entries");
    std::vector<Quota::Pool>& read = division_.pools;
    for (const auto& member : pools.members())
      attempt([&] {
        const auto& [name, field] = member;
        require_plain_name(name, field, "pool");
        if (!field["nodeSelector"]) field["nodeSelector"].fail("is required");
        Quota::Pool pool{std::string(name), read_label_selector(field["nodeSelector"])};
        constexpr std::size_t max_taints = 16;
        require_at_most(max_taints, field["taints"].items().size(), field["taints"], "entries");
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

  const bool stored_;
  Quota& quota_;
  Quota::Division& division_;
  std::map<std::string, std::string> hard_spellings_;  // By meaning.
};

}  // namespace

Requirement read_scope_requirement(const Field& field) {
  const std::string name = read_scope_name(field["scopeName"]);
  Requirement requirement = read_requirement(field, "scopeName");
  if (!name.ends_with("Class") && requirement.op != Requirement::Operator::exists)
    field["operator"].fail("must be Exists for the scope " + name);
  return requirement;
}

// A bad amount costs one key. Bad scopes or a bad podSelector cost them all, since no one can tell whom they bind.
void read_terms(const Field& root_terms, const Field& level_terms, bool stored, Quota& quota) {
  read_part(stored, quota, [&] {
    if (!quota.is_share()) quota.scopes = read_scopes(root_terms);
    if (quota.is_cluster_quota() && root_terms["podSelector"])
      quota.division.pod_selector = read_label_selector(root_terms["podSelector"]);
    TermsReader reader(stored, quota);
    reader.read_level(level_terms);
    if (quota.is_cluster_quota()) reader.read_root(root_terms);
  });
  std::set<std::string> texts;
  quota.for_each_key([&](const std::string& /*path*/, const std::string& text) { texts.insert(text); });
  quota.keys = std::vector<QuotaKey>(texts.begin(), texts.end());
}

void read_body(const Field& object, const ReadOptions& options, Quota& quota) {
  quota.generation = object["metadata"]["generation"].integer().value_or(0);
  const Field spec = object["spec"];
  read_part(options.stored, quota, [&] {
    if (quota.is_shared()) read_members(spec, quota);
    read_terms(spec, spec, options.stored, quota);
  });
  quota.status = to_json(object["status"]);
  // Whoever may write a status may write anything. One that is far longer than its keys explain is not ours.
  if (quota.status.size() > quota.weight() + (quota.is_shared() ? 512 << 10 : 0)) quota.status = "null";
}

}  // namespace allot
