#include "quota/handlers/policy/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/chain.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/policy/quota.h"
#include "quota/keys/amount_advice.h"
#include "quota/keys/key_advice.h"

namespace allot {
namespace {

// Each says where and what, without the object's name.
using Mistakes = Findings;

// An object can hold any number of mistakes, and each costs a search for the likely spelling.
constexpr std::size_t max_mistakes = 100;

struct NamedList {
  std::string_view name;
  const ResourceList& amounts;
};

// A default repeats the amount that it was taken from, so an amount is reported under the first list that has it.
void check_lists(std::string_view kind, std::string_view name, std::initializer_list<NamedList> lists,
                 Mistakes& found) {
  for (const NamedList& list : lists) {
    for (const auto& entry : list.amounts) {
      const auto mistake = amount_mistake(entry.name, entry.amount);
      if (!mistake || found.size() >= max_mistakes) continue;
      const bool repeated = std::any_of(lists.begin(), &list, [&](const NamedList& earlier) {
        const Quantity* amount = earlier.amounts.find(entry.name);
        return amount != nullptr && *amount == entry.amount;
      });
      if (!repeated)
        found.push_back(
            {Rule::wrong_unit, fmt::format("{} {}: {}.{}={}", kind, name, list.name, entry.name, *mistake)});
    }
  }
}

void check_resources(std::string_view kind, std::string_view name, const Resources& resources, Mistakes& found) {
  check_lists(kind, name, {{"limits", resources.limits}, {"requests", resources.requests}}, found);
}

void check_claim(std::string_view kind, std::string_view name, const Claim& claim, Mistakes& found) {
  check_lists(kind, name, {{"requests", claim.requests}}, found);
}

void check_spec(const PodSpec& spec, Mistakes& found) {
  for (const auto* containers : {&spec.init_containers, &spec.containers})
    for (const Container& container : *containers)
      check_resources("container", container.name, container.resources, found);
  if (found.empty()) check_resources("pod-level", "resources", spec.pod_level, found);  // They default to the sums.
  for (const PodVolume& volume : spec.volumes)
    if (volume.claim_template) check_claim("volume", volume.name, *volume.claim_template, found);
}

void check_quota(const State& state, const Quota& quota, Mistakes& found) {
  quota.for_each_list([&](const std::string& field, const ResourceList& list) {
    const std::string where = field == "hard" ? "" : field.substr(0, field.find('[')) + ": ";
    for (const auto& [text, amount] : list) {
      if (found.size() >= max_mistakes) return;
      const QuotaKey& key = quota.key(text);
      // A ClusterQuota or a share is refused a key with no effect.
      if (const auto mistake = key_mistake(state, key, quota.is_shared());
          mistake && !(quota.is_shared() && why_without_effect(key, true)))
        found.push_back({Rule::no_effect, fmt::format("{}{} {}", where, text, *mistake)});
      if (const auto mistake = amount_mistake(key.summed_resource(), amount))
        found.push_back({Rule::wrong_unit, fmt::format("{}{}={}", where, text, *mistake)});
    }
  });
}

void check_range(const LimitRange& range, Mistakes& found) {
  for (const LimitRange::Item& item : range.items)
    check_lists("type", item.type,
                {{"max", item.max},
                 {"min", item.min},
                 {"default", item.default_limit},
                 {"defaultRequest", item.default_request}},
                found);
}

void check_labels(const Labels& labels, Mistakes& found) {
  for (const auto& [key, value] : labels) {
    if (!key.starts_with(own_label_prefix) || found.size() >= max_mistakes) continue;
    if (key == mode_label) {
      if (!parse_mode(value))
        found.push_back({Rule::no_effect,
                         fmt::format("label {}={} has no effect. Use enforce, warn or audit.", key, in_quotes(value))});
    } else if (key == workloads_label) {
      if (value != "strict")
        found.push_back({Rule::no_effect,
                         fmt::format("label {}={} has no effect. Use strict, or remove it.", key, in_quotes(value))});
    } else {
      found.push_back({Rule::no_effect, fmt::format("label {} has no effect. allot reads {} and {}.", key, mode_label,
                                                    workloads_label)});
    }
  }
}

Mistakes mistakes_in(const State& state, const Object* object) {
  Mistakes found;
  if (const auto* claim = as<Claim>(object)) check_claim("claim", claim->name, *claim, found);
  if (const auto* workload = as<Workload>(object); workload != nullptr && !workload->controlled)
    append(found, findings(Rule::unknown_value, workload->unknown_values));
  if (const auto* workload = as<Workload>(object); workload != nullptr && workload->pod_template) {
    check_spec(workload->pod_template->spec, found);
    for (const Claim& claim : workload->pod_template->claims) check_claim("claim template", claim.name, claim, found);
  }
  if (const auto* quota = as<Quota>(object)) check_quota(state, *quota, found);
  if (const auto* range = as<LimitRange>(object)) check_range(*range, found);
  if (const auto* ns = as<Namespace>(object)) check_labels(ns->labels, found);
  return found;
}

// Of a stored pod only the sums are kept, so a resize is advised on the resources whose sums it changes.
Mistakes mistakes_in_pod(const Review& review) {
  Mistakes found;
  if (review.operation == Operation::create) check_spec(*review.pod_spec, found);
  const auto* old = as<Pod>(review.old_object);
  if (old == nullptr || !review.resizes) return found;
  const Resources& sums = *as<Pod>(review.object)->footprint;
  const auto changed = [](const ResourceList& list, const ResourceList& before, const ResourceList& after) {
    return list.only([&](std::string_view name) {
      return before.find(name) == nullptr || after.find(name) == nullptr || *before.find(name) != *after.find(name);
    });
  };
  for (const Container& container : review.pod_spec->containers)
    check_resources("container", container.name,
                    {changed(container.resources.requests, old->footprint->requests, sums.requests),
                     changed(container.resources.limits, old->footprint->limits, sums.limits)},
                    found);
  return found;
}

}  // namespace

Verdict advise(const State& state, const Review& review) {
  if (!review.object) return Verdict::allow();
  Mistakes found = review.pod_spec ? mistakes_in_pod(review) : mistakes_in(state, review.object.get());
  if (found.empty()) return Verdict::allow();
  for (const Finding& known : mistakes_in(state, review.old_object.get()))
    std::erase_if(found, [&](const Finding& mistake) { return mistake.message == known.message; });
  for (Finding& mistake : found) mistake.subject = Finding::Subject::of(*review.object);
  return Verdict::warn(std::move(found));
}

}  // namespace allot
