#include "quota/forecast/model/sizing.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace allot::forecasting {
namespace {

using Names = std::vector<std::string>;

bool is_among(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The containers that a change of template switches on, off or to another size. Stored pods cannot tell of those.
Names switched_by_change(const State& state, const Workload* before, const PodTemplate& pods) {
  if (before == nullptr || !before->pod_template || before->pod_template.get() == &pods) return {};
  PodSpec was = before->pod_template->spec;
  PodSpec is = pods.spec;
  Names names = inject_declared(state, before->ns, *before->pod_template, was).containers;
  for (std::string& name : inject_declared(state, before->ns, pods, is).containers) names.push_back(std::move(name));
  std::erase_if(names, [&](const std::string& name) {
    return was.find(name) != nullptr && is.find(name) != nullptr && *was.find(name) == *is.find(name);
  });
  return names;
}

// If stored pods show sidecars, an Injector adds only the containers that the change has `switched`.
void inject_the_rest(const State& state, const std::string& ns, const PodTemplate& pods, const Names& switched,
                     PodSpec& spec, Injection& injection) {
  Injection declared = inject_declared(state, ns, pods, spec);
  if (injection.source.empty()) {
    injection = std::move(declared);
    return;
  }
  const auto is_unwanted = [&](const Container& one) {
    return is_among(declared.containers, one.name) && !is_among(switched, one.name);
  };
  std::erase_if(spec.containers, is_unwanted);
  std::erase_if(spec.init_containers, is_unwanted);
  std::erase_if(declared.containers, [&](const std::string& name) { return !is_among(switched, name); });
  std::erase_if(declared.merged, [&](const std::string& name) { return is_among(injection.merged, name); });
  injection.merged.insert(injection.merged.end(), declared.merged.begin(), declared.merged.end());
  if (!declared.containers.empty() || !declared.merged.empty()) injection.source += " and " + declared.source;
  injection.containers.insert(injection.containers.end(), declared.containers.begin(), declared.containers.end());
}

Injection inject_seen(const PodSpec& seen, const Workload& maker, const Names& switched, PodSpec& spec) {
  const auto is_own = [&](const Container& container) { return maker.has_container(container.name).value_or(true); };
  Injection injection;
  if (std::none_of(seen.containers.begin(), seen.containers.end(), is_own)) return injection;
  const auto add = [&](const std::vector<Container>& stored, std::vector<Container>& list) {
    std::ptrdiff_t place = 0;
    for (const Container& container : stored) {
      if (is_own(container)) place = std::ssize(list);
      if (is_own(container) || spec.find(container.name) != nullptr || is_among(switched, container.name)) continue;
      list.insert(list.begin() + place++, container);
      injection.containers.push_back(container.name);
    }
  };
  add(seen.init_containers, spec.init_containers);
  add(seen.containers, spec.containers);
  if (!injection.containers.empty()) injection.source = "as its stored pods show";
  return injection;
}

// Only a webhook turns a template's plain container into a sidecar, and that webhook also fills in its sizes.
void move_like_stored_pod(const PodSpec& seen, const PodSpec& made_from, PodSpec& spec, Injection& injection) {
  const auto is_plain_in = [](const PodSpec& one, const std::string& name) {
    return std::any_of(one.containers.begin(), one.containers.end(), [&](auto& other) { return other.name == name; });
  };
  for (const Container& stored : seen.init_containers) {
    if (!stored.sidecar || !is_plain_in(made_from, stored.name) || !is_plain_in(spec, stored.name)) continue;
    Container moved{stored.name, merge_over(stored.name, stored.resources, spec), true};
    // It goes before the init containers that follow it in the stored pod.
    const auto follows = [&](const Container& one) {
      return std::none_of(seen.init_containers.data(), &stored,
                          [&](auto& earlier) { return earlier.name == one.name; });
    };
    spec.init_containers.insert(std::find_if(spec.init_containers.begin(), spec.init_containers.end(), follows),
                                std::move(moved));
    injection.merged.push_back(stored.name);
    injection.source = "as its stored pods show";
  }
}

// What the newest pod of a stored workload has beyond its template. Nothing if it has no pod to show that.
std::optional<PodSpec> injected_into(const ClusterFacts& facts, const Workload& workload) {
  const Family family(facts, workload, false);
  const Family::Member* newest = family.newest();
  if (newest == nullptr || newest->pod->hashed_names) return std::nullopt;
  PodSpec injected;
  if (const std::optional<PodSpec> seen = newest->pod->makeup())
    inject_seen(*seen, newest->parent != nullptr ? *newest->parent : workload, {}, injected);
  return injected;
}

// A workload that has lost its last pod in a rollout is taken to get what all of its neighbours get.
Injection inject_like_neighbours(const ClusterFacts& facts, const std::string& ns, PodSpec& spec) {
  constexpr auto lists = std::array{&PodSpec::init_containers, &PodSpec::containers};
  int left_to_ask = 8;
  std::optional<PodSpec> common;
  facts.state.for_each_workload(ns, [&](const Workload& other) {
    if (other.controlled || other.custom || other.is_batch() || left_to_ask == 0) return;
    --left_to_ask;
    const std::optional<PodSpec> theirs = injected_into(facts, other);
    if (!theirs) return;
    if (!common) common = theirs;
    for (const auto list : lists)
      std::erase_if(*common.*list, [&](const Container& one) { return theirs->find(one.name) == nullptr; });
  });
  Injection injection{.source = "as the other pods of its namespace show"};
  if (!common) return injection;
  for (const auto list : lists)
    for (const Container& container : *common.*list) {
      if (spec.find(container.name) != nullptr) continue;
      (spec.*list).push_back(container);
      injection.containers.push_back(container.name);
    }
  return injection;
}

// A VerticalPodAutoscaler keeps the ratio of a container's limit to its request. `was` is the container in the template
// that made the `stored` one, if that is known.
void take_size(const std::string& name, bool sets_limit, const Resources& stored, const Container* was,
               Resources& own) {
  const Quantity* request = stored.requests.find(name);
  if (request == nullptr) return;
  const auto part = [&](const Resources& all) {
    const auto is_it = [&](std::string_view one) { return one == name; };
    return Resources{all.requests.only(is_it), all.limits.only(is_it)};
  };
  const Resources written = part(own);
  const Quantity* limit = written.limits.find(name);
  own.requests.replace_with(
      ResourceList({{name, !sets_limit && limit != nullptr ? std::min(*request, *limit) : *request}}));
  if (!sets_limit) return;
  if (was == nullptr || part(was->resources) == written) {
    own.limits.replace_with(part(stored).limits);
  } else if (limit != nullptr) {
    const Quantity* base = written.requests.find(name);
    const double ratio =
        base != nullptr && base->is_positive() ? limit->to_milli_double() / base->to_milli_double() : 1;
    if (const auto scaled = Quantity::parse(fmt::format("{:.0f}m", request->to_milli_double() * ratio)))
      own.limits.replace_with(ResourceList({{name, scaled->in_format(limit->format())}}));
  }
}

// Returns the sentence that says so, or nothing if the autoscaler sets no size.
std::string take_sizes(const Autoscaler& autoscaler, const Pod& stored, const Workload* before, PodSpec& spec) {
  const std::optional<PodSpec> makeup = stored.makeup();
  std::set<std::string> taken;
  for (Container& container : spec.containers) {
    const Container* seen = makeup ? makeup->find(container.name) : nullptr;
    if (seen == nullptr && (makeup || spec.containers.size() > 1)) continue;
    const Container* was =
        before != nullptr && before->pod_template ? before->pod_template->spec.find(container.name) : nullptr;
    const Autoscaler::ContainerPolicy policy = autoscaler.policy_for(container.name);
    for (const auto& [name, is_set] : {std::pair("cpu", policy.sets_cpu), std::pair("memory", policy.sets_memory)}) {
      if (!is_set) continue;
      take_size(name, policy.sets_limits, seen != nullptr ? seen->resources : *stored.footprint, was,
                container.resources);
      taken.insert(name);
    }
  }
  if (taken.empty()) return {};
  return fmt::format(" The {}sizes are those of its stored pods, since {} sets them.",
                     taken.size() == 1 ? *taken.begin() + " " : "", autoscaler.title());
}

}  // namespace

Sizing::Sizing(const ClusterFacts& facts, const Workload& workload, const PodTemplate& pods, const Workload* before,
               const Family& family)
    : spec(pods.spec) {
  Names switched;
  if (const Family::Member* newest = family.newest(); newest != nullptr && !newest->pod->hashed_names) {
    if (const Autoscaler* vertical = autoscalers_of(facts, workload, nullptr).vertical)
      resizing = take_sizes(*vertical, *newest->pod, before, spec);
    if (const std::optional<PodSpec> seen = newest->pod->makeup()) {
      const Workload& maker = newest->parent != nullptr && !workload.custom ? *newest->parent
                              : before != nullptr                           ? *before
                                                                            : workload;
      switched = switched_by_change(facts.state, before, pods);
      injection = inject_seen(*seen, maker, switched, spec);
      if (before != nullptr && before->pod_template && !workload.custom)
        move_like_stored_pod(*seen, before->pod_template->spec, spec, injection);
      if (seen->runtime_class == spec.runtime_class) spec.overhead = seen->overhead;
    }
  }
  inject_the_rest(facts.state, workload.ns, pods, switched, spec, injection);
  if (injection.source.empty() && before != nullptr && family.pods.empty() &&
      (before->updating || family.children.size() > 1) && !workload.is_batch())
    injection = inject_like_neighbours(facts, workload.ns, spec);
  missing_classes = apply_pod_classes(facts.state, spec);
}

}  // namespace allot::forecasting
