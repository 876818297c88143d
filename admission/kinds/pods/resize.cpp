#include "admission/kinds/pods/resize.h"

#include <algorithm>
#include <map>

namespace allot {
namespace {

// What the kubelet reports of a container or of the whole pod.
struct Report {
  std::optional<ResourceList> allocated;  // The requests that the node has set aside.
  std::optional<Resources> actual;        // What the runtime enforces.

  explicit Report(const Field& status) {
    if (const Field field = status["allocatedResources"]) allocated = read_resource_list(field);
    if (const Field field = status["resources"]) actual = read_resources(field);
  }

  bool agrees_with(const Resources& wanted) const {
    return (!allocated || *allocated == wanted.requests) && (!actual || *actual == wanted);
  }

  Resources larger_of(Resources wanted) const {
    if (actual) {
      wanted.requests.raise_to(actual->requests);
      wanted.limits.raise_to(actual->limits);
    }
    if (allocated) wanted.requests.raise_to(*allocated);
    return wanted;
  }
};

class Resize {
 public:
  Resize(const PodSpec& spec, const Field& status) : spec_(spec) {
    for (const Field condition : status["conditions"].items())
      if (condition["type"].text() == "PodResizePending") infeasible_ = condition["reason"].text() == "Infeasible";
    for (const std::string_view list : {"containerStatuses", "initContainerStatuses"})
      for (const Field report : status[list].items()) reports_.try_emplace(report["name"].text(), report);
    if (has_pod_level_resources(spec)) pod_level_ = Report(status).larger_of({});
  }

  bool is_under_way() const {
    const auto differs = [&](const Container& container) {
      const auto report = reports_.find(container.name);
      return report != reports_.end() && !report->second.agrees_with(container.resources);
    };
    return infeasible_ || pod_level_ != Resources() ||
           std::any_of(spec_.containers.begin(), spec_.containers.end(), differs) ||
           std::any_of(spec_.init_containers.begin(), spec_.init_containers.end(), differs);
  }

  Resources sum_of_largest() const {
    return pod_sums(spec_, sum_by([&](const Container& container, const Report* report, bool is_init) {
                      if (report == nullptr || !report->actual || (is_init && !container.sidecar))
                        return container.resources;
                      return report->larger_of(wanted(container));
                    }));
  }

  Resources largest_sum() const {
    const auto allocated = [&](const Container& container, const Report* report, bool /*is_init*/) {
      return Resources{report != nullptr && report->allocated ? *report->allocated : wanted(container).requests};
    };
    const auto actual = [&](const Container& container, const Report* report, bool is_init) {
      Resources has = report != nullptr ? report->actual.value_or(Resources()) : Resources();
      if (has.requests.empty()) has.requests = allocated(container, report, is_init).requests;
      if (has.limits.empty()) has.limits = wanted(container).limits;
      return has;
    };
    Resources largest = infeasible_ ? Resources() : sum_containers(spec_);
    for (const Resources& sum : {sum_by(allocated), sum_by(actual)}) {
      largest.requests.raise_to(sum.requests);
      largest.limits.raise_to(sum.limits);
    }
    return pod_sums(spec_, std::move(largest));
  }

  Resources most() const {
    Resources sums = pod_sums(spec_, sum_by([](const Container& container, const Report* report, bool /*is_init*/) {
                                return report != nullptr ? report->larger_of(container.resources) : container.resources;
                              }));
    // The pod's own status includes the overhead already. The containers' statuses cover what the spec leaves to them.
    for (const auto side : {&Resources::requests, &Resources::limits})
      (sums.*side).raise_to((pod_level_.*side).only([&](std::string_view name) {
        return (spec_.pod_level.*side).find(name) != nullptr;
      }));
    return sums;
  }

 private:
  // Kubernetes does not charge for a size that the node can never give.
  Resources wanted(const Container& container) const { return infeasible_ ? Resources() : container.resources; }

  // The containers' sum if each has what `size_of(container, its report or null, is_init)` returns.
  template <class SizeOf>
  Resources sum_by(SizeOf size_of) const {
    PodSpec sized{.containers = spec_.containers, .init_containers = spec_.init_containers};
    for (auto* list : {&sized.containers, &sized.init_containers})
      for (Container& container : *list) {
        const auto report = reports_.find(container.name);
        container.resources =
            size_of(container, report != reports_.end() ? &report->second : nullptr, list == &sized.init_containers);
      }
    return sum_containers(sized);
  }

  const PodSpec& spec_;
  bool infeasible_ = false;
  std::map<std::string_view, Report> reports_;  // By container.
  Resources pod_level_;                         // The larger amounts of the pod's own status.
};

}  // namespace

std::optional<ResizeSums> read_resize(const PodSpec& spec, const Field& status) {
  const Resize resize(spec, status);
  if (!resize.is_under_way()) return std::nullopt;
  return ResizeSums{resize.sum_of_largest(), resize.largest_sum(), resize.most()};
}

}  // namespace allot
