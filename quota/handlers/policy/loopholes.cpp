#include "quota/handlers/policy/loopholes.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/workloads/workload.h"
#include "limits/limit_range.h"

namespace allot {
namespace {

constexpr std::size_t max_findings = 8;
constexpr std::size_t max_comparisons = 100'000;

void check_zero_limits(const PodSpec& spec, Findings& found) {
  for (const auto* containers : {&spec.containers, &spec.init_containers})
    for (const Container& container : *containers)
      for (const auto& [name, limit] : container.resources.limits)
        if (limit.is_zero() && is_cpu_or_memory(name) && found.size() < max_findings)
          found.push_back({Rule::zero_limit, fmt::format("container {}: limits.{}=0 means no limit, and no quota "
                                                         "charges for it. Set an amount, or leave it out.",
                                                         container.name, name)});
}

// Kubernetes makes a container state cpu and memory under a quota on them, but not this.
void check_ephemeral_storage(const ClusterFacts& facts, const std::string& ns, const PodSpec& written,
                             Findings& found) {
  constexpr std::string_view resource = "ephemeral-storage";
  if (limit_comparisons(facts.state, ns, written) > max_comparisons) return;
  std::optional<PodSpec> spec;
  for (const QuotaView& view : facts.views(ns))
    for (const Meter& meter : view.metering->meters()) {
      if (meter.key.subject != resource || meter.key.resource != Pod::resource_name ||
          view.root().division.mode == Mode::audit)
        continue;
      if (!spec) apply_api_defaults(spec.emplace(written));
      apply_limit_defaults(facts.state, ns, *spec);
      std::vector<std::string> names;
      for (const Container& container : spec->containers)
        if ((meter.key.measure == QuotaKey::Measure::limit ? container.resources.limits : container.resources.requests)
                .find(resource) == nullptr)
          names.push_back(container.name);
      if (names.empty()) continue;
      found.push_back({Rule::escapes_quota,
                       fmt::format("container {} states no {}, so it escapes that limit of {}. Set it, or "
                                   "give it a default in a LimitRange.",
                                   join_some(std::move(names), 4), meter.key.text, view.root().short_title())});
      return;
    }
}

void compare_bounds(const LimitRange& lower, const LimitRange& upper, Findings& found) {
  for (const LimitRange::Item& low : lower.items)
    for (const LimitRange::Item& high : upper.items) {
      if (low.type != high.type && (low.type != "Container" || high.type != "Pod")) continue;
      for (const auto& [name, least] : low.min)
        if (const Quantity* most = high.max.find(name); most != nullptr && least > *most && found.size() < max_findings)
          found.push_back(
              {Rule::limit_ranges_conflict,
               fmt::format(
                   "no {} can have at least {}={}, as LimitRange {} asks, and at most {}, as LimitRange {} does",
                   low.type, name, least.to_string(), lower.name, most->to_string(), upper.name)});
    }
}

void compare_defaults(const LimitRange& one, const LimitRange& other, Findings& found) {
  const Resources ours = container_defaults(one);
  const Resources theirs = container_defaults(other);
  for (const auto& [side, word] : {std::pair(&Resources::requests, "request"), std::pair(&Resources::limits, "limit")})
    for (const auto& [name, amount] : ours.*side)
      if (const Quantity* rival = (theirs.*side).find(name); rival != nullptr && *rival != amount) {
        found.push_back({Rule::limit_ranges_conflict,
                         fmt::format("the default {} {} is {} by LimitRange {} and {} by LimitRange {}. Each pod gets "
                                     "either, so forecasts take the larger. Keep one.",
                                     name, word, amount.to_string(), one.name, rival->to_string(), other.name)});
        return;
      }
}

Findings loopholes_in(const ClusterFacts& facts, const Object* object, const PodSpec* spec) {
  Findings found;
  if (const auto* workload = as<Workload>(object); workload != nullptr && workload->pod_template)
    spec = &workload->pod_template->spec;
  if (spec != nullptr) {
    check_zero_limits(*spec, found);
    check_ephemeral_storage(facts, object->ns, *spec, found);
  }
  const auto* range = as<LimitRange>(object);
  if (range == nullptr) return found;
  std::size_t work = 0;
  facts.state.for_each<LimitRange>(range->ns, [&](const LimitRange& other) {
    work += (range->weight() + other.weight()) / 64 + range->items.size() * other.weight() / 64 +
            other.items.size() * range->weight() / 64;
    if (other.name == range->name || work > max_comparisons || found.size() >= max_findings) return;
    compare_bounds(*range, other, found);
    compare_bounds(other, *range, found);
    compare_defaults(*range, other, found);
  });
  return found;
}

}  // namespace

Findings find_loopholes(const ClusterFacts& facts, const Review& review) {
  if (!review.object || !review.subresource.empty() || (review.pod_spec && review.operation != Operation::create))
    return {};
  Findings found = loopholes_in(facts, review.object.get(), review.pod_spec ? &*review.pod_spec : nullptr);
  if (found.empty()) return found;
  for (const Finding& known : loopholes_in(facts, review.old_object.get(), nullptr))
    std::erase_if(found, [&](const Finding& one) { return one.message == known.message; });
  for (Finding& one : found) one.subject = Finding::Subject::of(*review.object);
  return found;
}

}  // namespace allot
