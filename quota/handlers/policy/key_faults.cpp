#include "quota/handlers/policy/key_faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "quota/charge/metering.h"
#include "quota/keys/key_advice.h"

namespace allot {
namespace {

constexpr std::size_t max_key_faults = 20;

std::string say_names(const auto& named) {
  std::vector<std::string> names;
  for (const auto& one : named) names.push_back(one.name);
  return names.empty() ? "none" : join(names, ", ");
}

// Why only keys of pods may stand at that path, or nothing if any may.
std::string_view why_only_pods(std::string_view path, const Quota& quota, const Quota& root) {
  if (path.starts_with("hours.")) return "hours are kept only for pods";
  for (std::size_t index = 0; index < quota.division.per_label.size(); ++index)
    if (quota.division.per_label[index].is_of_pods && path.starts_with(fmt::format("perLabel[{}].", index)))
      return "a cap by a label of pods takes only keys of pods";
  if (root.division.pod_selector) return "a quota with a podSelector takes only keys of pods";
  const bool has_pod_scope = std::any_of(root.scopes.begin(), root.scopes.end(),
                                         [](const Requirement& scope) { return scope.key != "VolumeAttributesClass"; });
  return has_pod_scope ? "the quota's scopes hold only pods" : "";
}

std::optional<Finding> fault_under_root(const Meter& meter, const QuotaKey& key, std::string_view path,
                                        const Quota& quota, const Quota& root) {
  if (!key.pool.empty() && meter.pool == 0)
    return {{Rule::invalid,
             fmt::format("{} has no pool {} (it has {})", root.title(), key.pool, say_names(root.division.pools))}};
  if (key.measure == QuotaKey::Measure::unit && meter.key.counts_nothing())
    return {{Rule::invalid,
             fmt::format("{} has no unit {} (it has {})", root.title(), key.subject, say_names(root.division.units))}};
  if (const std::string_view why = why_only_pods(path, quota, root); !why.empty() && !meter.is_for_pods())
    return {{Rule::no_effect, fmt::format("has no effect: {}. Move it to a quota or a cap that can count it.", why)}};
  if (!root.scopes.empty() && !meter.is_for_pods() && meter.key.resource != Claim::resource_name)
    return {
        {Rule::no_effect, "has no effect: the quota's scopes hold only claims. Move it to a quota with no scopes."}};
  return std::nullopt;
}

std::optional<Finding> fault_of_key(const QuotaSettings& settings, const QuotaKey& key) {
  if (auto mistake = why_without_effect(key, true)) return {{Rule::no_effect, std::move(*mistake)}};
  if (key.resource.empty() || key.measure == QuotaKey::Measure::namespaces || settings.is_sent(key.resource))
    return std::nullopt;
  return {{Rule::not_judged, fmt::format("cannot be enforced, since allot may not read {0}. Add {0} to the chart's "
                                         "countedResources, or to --counted-resources.",
                                         key.resource)}};
}

bool has_exactly(const Node& node, const Requirement& wanted) {
  const auto value = find_label(node.labels, wanted.key);
  return value && (wanted.values.empty() ||
                   std::find(wanted.values.begin(), wanted.values.end(), *value) != wanted.values.end());
}

// The label of some Node that differs from what a requirement names only by case, if no Node has what it names.
std::optional<std::string> label_in_other_case(const State& state, const Requirement& wanted) {
  std::optional<std::string> similar;
  bool is_real = false;
  const std::string key = lower_case(wanted.key);
  const std::string value = wanted.values.empty() ? "" : lower_case(wanted.values.front());
  state.for_each<Node>("", [&](const Node& node) {
    is_real = is_real || has_exactly(node, wanted);
    for (const auto& [its_key, its_value] : node.labels)
      if (!is_real && !similar && its_key.size() == key.size() && lower_case(its_key) == key &&
          (wanted.values.empty() || lower_case(its_value) == value))
        similar = fmt::format("Node {} has {}={}", node.name, its_key, its_value);
  });
  return is_real ? std::nullopt : similar;
}

}  // namespace

Findings find_key_faults(const State& state, const QuotaSettings& settings, const Quota& quota, const Quota* old,
                         const std::shared_ptr<const Quota>& root) {
  const auto faults_of = [&](const Quota& version, const std::shared_ptr<const Quota>& its_root) {
    const auto metering = its_root ? std::make_unique<Metering>(its_root, state) : nullptr;
    Findings faults;
    version.for_each_key([&](const std::string& path, const std::string& text) {
      const QuotaKey& key = version.key(text);
      std::optional<Finding> fault = fault_of_key(settings, key);
      if (!fault && metering) fault = fault_under_root(metering->meter_for(key, state), key, path, version, *its_root);
      if (!fault) return;
      fault->message = fmt::format("spec.{}: {}", path, fault->message);
      fault->subject = Finding::Subject::of(quota);
      fault->key = text;
      faults.push_back(std::move(*fault));
    });
    return faults;
  };
  Findings faults = faults_of(quota, root);
  if (old != nullptr && !faults.empty()) {
    std::set<std::string> stored;
    for (const Finding& known : faults_of(*old, old->is_share() ? root : std::make_shared<const Quota>(*old)))
      stored.insert(known.key);
    std::erase_if(faults, [&](const Finding& fault) { return stored.contains(fault.key); });
  }
  faults.resize(std::min(faults.size(), max_key_faults));
  return faults;
}

Findings find_pool_typos(const State& state, const Quota& quota, const Quota* old) {
  Findings typos;
  std::size_t looks_left = 256;
  for (const Quota::Pool& pool : quota.division.pools) {
    if (old != nullptr && std::count(old->division.pools.begin(), old->division.pools.end(), pool) != 0) continue;
    for (const Requirement& requirement : pool.selector.requirements)
      for (std::size_t index = 0; index < std::max<std::size_t>(requirement.values.size(), 1) && looks_left > 0;
           ++index) {
        --looks_left;
        Requirement one{requirement.key};
        if (!requirement.values.empty()) one.values = {requirement.values[index]};
        if (const auto real = label_in_other_case(state, one))
          typos.push_back({Rule::no_effect,
                           fmt::format("spec.pools.{}.nodeSelector: no Node has {}{}, but {}. Labels are matched by "
                                       "letter case, so write it as the Node does.",
                                       pool.name, one.key, one.values.empty() ? "" : "=" + one.values.front(), *real),
                           Finding::Subject::of(quota)});
      }
  }
  return typos;
}

}  // namespace allot
