#include "quota/forecast/sizing.h"

#include <algorithm>

namespace allot::forecasting {
namespace {

// Whatever an Injector put into the stored pods, and would not put into the new ones.
std::vector<std::string> no_longer_injected(const State& state, const Workload* before, const PodTemplate& pods) {
  if (before == nullptr || !before->pod_template) return {};
  PodSpec was = before->pod_template->spec;
  PodSpec is = pods.spec;
  std::vector<std::string> names = inject_declared(state, before->ns, *before->pod_template, was).containers;
  if (!names.empty()) inject_declared(state, before->ns, pods, is);
  std::erase_if(names, [&](const std::string& name) { return is.find(name) != nullptr; });
  return names;
}

Injection inject_seen(const Makeup& seen, const Workload& maker, const std::vector<std::string>& gone, PodSpec& spec) {
  const auto is_own = [&](const Container& container) { return maker.has_container(container.name).value_or(true); };
  Injection injection;
  if (std::none_of(seen.containers.begin(), seen.containers.end(), is_own)) return injection;
  const auto add = [&](const std::vector<Container>& stored, std::vector<Container>& list) {
    std::ptrdiff_t place = 0;
    for (const Container& container : stored) {
      if (is_own(container)) place = std::ssize(list);
      if (is_own(container) || spec.find(container.name) != nullptr ||
          std::count(gone.begin(), gone.end(), container.name) != 0)
        continue;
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
  if (const Family::Member* newest = family.newest(); newest != nullptr && !newest->pod->hashed_names) {
    if (const Autoscaler* vertical = autoscalers_of(scene, workload, nullptr).vertical) {
      take_sizes(*newest->pod, spec);
      resized_by = vertical->title();
    }
    if (const std::optional<Makeup>& seen = newest->pod->details->makeup) {
      const Workload& maker = newest->parent != nullptr && !workload.custom ? *newest->parent
                              : before != nullptr                           ? *before
                                                                            : workload;
      injection = inject_seen(*seen, maker, no_longer_injected(scene.state, before, pods), spec);
      if (seen->runtime_class == spec.runtime_class) spec.overhead = seen->overhead;
    }
  }
  if (injection.containers.empty()) injection = inject_declared(scene.state, workload.ns, pods, spec);
  missing_classes = apply_pod_classes(scene.state, spec);
}

}  // namespace allot::forecasting
