#include "limits/limit_range.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/storage/claim.h"

namespace allot {
namespace {

// Past this many, the verdict is sure and the message is too long to be read.
constexpr std::size_t max_violations = 1000;

// The rules of `item` for the resources whose request or limit differs between `resources` and `old`.
LimitRange::Item only_changes(LimitRange::Item item, const Resources& resources, const Resources& old) {
  const auto changes = [&](std::string_view name) {
    const auto differ = [&](const ResourceList& left, const ResourceList& right) {
      const Quantity* one = left.find(name);
      const Quantity* other = right.find(name);
      return one != nullptr && other != nullptr ? *one != *other : one != other;
    };
    return differ(resources.requests, old.requests) || differ(resources.limits, old.limits);
  };
  for (ResourceList* rules : {&item.min, &item.max, &item.max_ratio}) *rules = rules->only(changes);
  return item;
}

// Checks one container, pod or claim against one item of a LimitRange.
class ItemCheck {
 public:
  ItemCheck(const LimitRange::Item& item, std::vector<std::string>& violations)
      : item_(item), violations_(violations) {}

  bool is_done() const { return violations_.size() >= max_violations; }

  // With `old`, a resource whose request and limit are as they were passes.
  void compute(const Resources& resources, const Resources* old) {
    if (is_done()) return;
    if (old != nullptr) {
      const LimitRange::Item changed = only_changes(item_, resources, *old);
      ItemCheck(changed, violations_).compute_all(resources);
    } else {
      compute_all(resources);
    }
  }

  void compute_all(const Resources& resources) {
    minimum(resources);
    for (const auto& max : item_.max)
      if (holds(Bound::maximum, max, "limit", resources.limits.find(max.name), true))
        holds(Bound::maximum, max, "request", resources.requests.find(max.name), false);
    for (const auto& ratio : item_.max_ratio) limit_to_request(ratio, resources);
  }

  void claim(const ResourceList& requests) {
    minimum({.requests = requests});
    for (const auto& max : item_.max) holds(Bound::maximum, max, "request", requests.find(max.name), true);
  }

 private:
  enum class Bound { minimum, maximum };

  void minimum(const Resources& resources) {
    for (const auto& min : item_.min)
      if (holds(Bound::minimum, min, "request", resources.requests.find(min.name), true))
        holds(Bound::minimum, min, "limit", resources.limits.find(min.name), false);
  }

  bool holds(Bound bound, const ResourceList::Entry& rule, std::string_view side, const Quantity* amount,
             bool required) {
    if (amount == nullptr ? !required : bound == Bound::minimum ? *amount >= rule.amount : *amount <= rule.amount)
      return true;
    violate(bound, rule, side, amount);
    return false;
  }

  [[gnu::cold]] void violate(Bound bound, const ResourceList::Entry& rule, std::string_view side,
                             const Quantity* amount) {
    if (is_done()) return;
    violations_.push_back(fmt::format("{} {} usage per {} is {}{}", bound == Bound::minimum ? "minimum" : "maximum",
                                      rule.name, item_.type, rule.amount.to_string(),
                                      amount == nullptr ? fmt::format(".  No {} is specified", side)
                                                        : fmt::format(", but {} is {}", side, amount->to_string())));
  }

  void limit_to_request(const ResourceList::Entry& rule, const Resources& resources) {
    const auto refuse = [&](std::string_view how) {
      if (is_done()) return;
      violations_.push_back(fmt::format("{} max limit to request ratio per {} is {}, but {}", rule.name, item_.type,
                                        rule.amount.to_string(), how));
    };
    const Quantity* request = resources.requests.find(rule.name);
    const Quantity* limit = resources.limits.find(rule.name);
    if (request == nullptr || request->is_zero()) return refuse("no request is specified or request is 0");
    if (limit == nullptr || limit->is_zero()) return refuse("no limit is specified or limit is 0");
    // Kubernetes compares floats here, and the same rounding gives the same verdict at the boundary.
    const double ratio = limit->to_milli_double() / request->to_milli_double();
    if (ratio * 1000 > rule.amount.to_milli_double()) refuse(fmt::format("provided ratio is {:f}", ratio));
  }

  const LimitRange::Item& item_;
  std::vector<std::string>& violations_;
};

// LimitRanger ignores overhead, and pod-level huge pages.
Resources pod_totals(const PodSpec& spec) {
  Resources total = sum_containers(spec);
  total.requests.replace_with(spec.pod_level.requests.only(is_cpu_or_memory));
  total.limits.replace_with(spec.pod_level.limits.only(is_cpu_or_memory));
  return total;
}

std::vector<std::string> without_repeats(std::vector<std::string> lines) {
  if (lines.size() < 2) return lines;
  std::set<std::string> seen;
  std::erase_if(lines, [&](const std::string& line) { return !seen.insert(line).second; });
  return lines;
}

}  // namespace

std::size_t limit_comparisons(const State& state, std::string_view ns, const PodSpec& spec) {
  std::size_t entries = 0;
  state.for_each<LimitRange>(ns, [&](const LimitRange& range) {
    for (const LimitRange::Item& item : range.items)
      entries += 1 + item.min.size() + item.max.size() + item.max_ratio.size() + item.default_request.size();
  });
  return entries * (spec.containers.size() + spec.init_containers.size());
}

std::vector<std::string> limit_violations(const LimitRange& range, const PodSpec& spec, const PodSpec* old) {
  std::vector<std::string> violations;
  for (const LimitRange::Item& item : range.items) {
    ItemCheck check(item, violations);
    if (item.type == std::string_view("Pod")) {
      const Resources old_totals = old != nullptr ? pod_totals(*old) : Resources();
      check.compute(pod_totals(spec), old != nullptr ? &old_totals : nullptr);
    }
    if (item.type != std::string_view("Container")) continue;
    // A resize neither adds nor moves a container.
    for (const auto list : {&PodSpec::containers, &PodSpec::init_containers})
      for (std::size_t index = 0; index < (spec.*list).size(); ++index)
        check.compute((spec.*list)[index].resources,
                      old != nullptr && index < (old->*list).size() ? &(old->*list)[index].resources : nullptr);
  }
  return without_repeats(std::move(violations));
}

std::vector<std::string> limit_violations(const LimitRange& range, const Claim& claim, const Claim* old) {
  std::vector<std::string> violations;
  for (const LimitRange::Item& item : range.items) {
    if (item.type != "PersistentVolumeClaim") continue;
    const LimitRange::Item rules = old != nullptr ? only_changes(item, {claim.requests}, {old->requests}) : item;
    ItemCheck(rules, violations).claim(claim.requests);
  }
  return without_repeats(std::move(violations));
}

// Within one LimitRange, a later item's default wins.
Resources container_defaults(const LimitRange& range) {
  Resources defaults;
  for (const LimitRange::Item& item : range.items) {
    if (item.type != "Container") continue;
    defaults.requests.replace_with(item.default_request);
    defaults.limits.replace_with(item.default_limit);
  }
  return defaults;
}

std::vector<std::string> apply_limit_defaults(const State& state, std::string_view ns, PodSpec& spec) {
  std::vector<std::string> conflicts;
  const auto for_each_container = [&](auto visit) {
    std::for_each(spec.containers.begin(), spec.containers.end(), visit);
    std::for_each(spec.init_containers.begin(), spec.init_containers.end(), visit);
  };
  Resources largest;
  state.for_each<LimitRange>(ns, [&](const LimitRange& range) {
    const Resources defaults = container_defaults(range);
    largest.limits.raise_to(defaults.limits);
    largest.requests.raise_to(defaults.requests);
    for_each_container([&](const Container& container) {
      const Resources& own = container.resources;
      for (const auto& [name, limit] : defaults.limits) {
        const Quantity* request = own.requests.find(name);
        if (own.limits.find(name) != nullptr || request == nullptr || *request <= limit) continue;
        conflicts.push_back(fmt::format(
            "container {} requests {}={}, above the default limit of {} that LimitRange {} gives it. Set limits.{}.",
            container.name, name, request->to_string(), limit.to_string(), range.name, name));
      }
    });
  });
  for_each_container([&](Container& container) {
    container.resources.limits.fill_from(largest.limits);
    container.resources.requests.fill_from(largest.requests);
  });
  return conflicts;
}

Verdict judge_limit_ranges(const State& state, const Review& review) {
  if (review.old_object && review.old_object->deleting) return Verdict::allow();
  const auto* claim = review.subresource.empty() ? as<Claim>(review.object) : nullptr;
  const bool sizes_pod = review.pod_spec && (review.operation == Operation::create || review.resizes);
  if (claim == nullptr && !sizes_pod) return Verdict::allow();

  constexpr std::size_t max_denials = 20;
  constexpr std::size_t max_passes = 2'000'000;
  const std::size_t containers =
      sizes_pod ? review.pod_spec->containers.size() + review.pod_spec->init_containers.size() : 1;
  const bool checks_only_changes = state.kube_version().has(Behaviour::limit_ranger_checks_only_changes);
  const PodSpec* old_spec = checks_only_changes && review.old_pod_spec ? &*review.old_pod_spec : nullptr;
  const Claim* old_claim = checks_only_changes ? as<Claim>(review.old_object) : nullptr;
  std::vector<std::string> denials;
  std::vector<std::string> skipped;
  std::size_t passes = 0;
  state.for_each<LimitRange>(review.ns, [&](const LimitRange& range) {
    if (range.shed_kib != 0) skipped.push_back(range.name);
    passes += containers * range.items.size();
    if (denials.size() == max_denials || passes > max_passes) return;
    auto violations =
        sizes_pod ? limit_violations(range, *review.pod_spec, old_spec) : limit_violations(range, *claim, old_claim);
    if (violations.empty()) return;
    denials.push_back(violations.size() == 1 ? violations[0] : fmt::format("[{}]", join(violations, ", ")));
  });
  if (denials.empty() && passes > max_passes)
    denials.push_back(
        fmt::format("its {} containers times the items of this namespace's LimitRanges pass the limit of {}",
                    containers, max_passes));
  Verdict verdict = Verdict::deny(findings(Rule::limit_range, std::move(denials)));
  if (!skipped.empty())
    verdict.warnings.push_back(
        {Rule::not_judged,
         fmt::format("allot did not check LimitRange {}: those of this namespace are too large for it to keep",
                     join_some(std::move(skipped), 3))});
  return verdict;
}

}  // namespace allot
