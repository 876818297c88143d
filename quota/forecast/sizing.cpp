#include "quota/forecast/sizing.h"

#include <algorithm>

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

// Stored pods come first: beside what they show, an Injector adds only what the change has switched.
void inject_the_rest(const State& state, const std::string& ns, const PodTemplate& pods, const Names& switched,
                     PodSpec& spec, Injection& injection) {
  Injection declared = inject_declared(state, ns, pods, spec);
  if (injection.containers.empty()) {
    injection = std::move(declared);
    return;
  }
  const auto is_unwanted = [&](const Container& one) {
    return is_among(declared.containers, one.name) && !is_among(switched, one.name);
  };
  std::erase_if(spec.containers, is_unwanted);
  std::erase_if(spec.init_containers, is_unwanted);
  std::erase_if(declared.containers, [&](const std::string& name) { return !is_among(switched, name); });
  if (!declared.containers.empty()) injection.source += " and " + declared.source;
  injection.containers.insert(injection.containers.end(), declared.containers.begin(), declared.containers.end());
}

Injection inject_seen(const Makeup& seen, const Workload& maker, const Names& switched, PodSpec& spec) {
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

void take_sizes(const Pod& stored, PodSpec& spec) {
  const std::optional<Makeup>& makeup = stored.details->makeup;
  if (!makeup && spec.containers.size() == 1) spec.containers.front().resources = *stored.footprint;
  if (!makeup) return;
  for (Container& container : spec.containers)
    for (const Container& seen : makeup->containers)
      if (seen.name == container.name) container.resources = seen.resources;
}

}  // namespace

Sizing::Sizing(const Scene& scene, const Workload& workload, const PodTemplate& pods, const Workload* before,
               const Family& family)
    : spec(pods.spec) {
  Names switched;
  if (const Family::Member* newest = family.newest(); newest != nullptr && !newest->pod->hashed_names) {
    if (const Autoscaler* vertical = autoscalers_of(scene, workload, nullptr).vertical) {
      take_sizes(*newest->pod, spec);
      resized_by = vertical->title();
    }
    if (const std::optional<Makeup>& seen = newest->pod->details->makeup) {
      const Workload& maker = newest->parent != nullptr && !workload.custom ? *newest->parent
                              : before != nullptr                           ? *before
                                                                            : workload;
      switched = switched_by_change(scene.state, before, pods);
      injection = inject_seen(*seen, maker, switched, spec);
      if (seen->runtime_class == spec.runtime_class) spec.overhead = seen->overhead;
    }
  }
  inject_the_rest(scene.state, workload.ns, pods, switched, spec, injection);
  missing_classes = apply_pod_classes(scene.state, spec);
}

}  // namespace allot::forecasting
