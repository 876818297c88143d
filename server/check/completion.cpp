#include "server/check/completion.h"

#include <fmt/core.h>

#include "admission/objects/claim.h"
#include "admission/objects/metadata_faults.h"
#include "admission/objects/pod.h"
#include "admission/objects/workload.h"
#include "limits/limit_range.h"

namespace allot {
namespace {

std::vector<std::string> requests_above_limits(const PodSpec& spec) {
  std::vector<std::string> faults;
  const auto check = [&](const std::string& who, const Resources& resources) {
    for (const auto& [name, request] : resources.requests)
      if (const Quantity* limit = resources.limits.find(name); limit != nullptr && request > *limit)
        faults.push_back(fmt::format("{} requests {}={}, which must be less than or equal to its {} limit of {}", who,
                                     name, request.to_string(), name, limit->to_string()));
  };
  for (const auto* containers : {&spec.containers, &spec.init_containers})
    for (const Container& container : *containers) check("container " + container.name, container.resources);
  check("the pod", spec.pod_level);
  return faults;
}

bool charges_the_same(const Pod& left, const Pod& right) {
  return left.footprint == right.footprint && left.has_deadline == right.has_deadline &&
         left.cross_namespace_affinity == right.cross_namespace_affinity &&
         (left.priority_class.empty() || left.priority_class == right.priority_class) &&
         (left.node_name.empty() || left.node_name == right.node_name) && left.volumes.size() == right.volumes.size();
}

// Applying a pod again changes nothing, whatever the policy is by now. Its resources cannot be updated, so a pod that
// differs is judged as one made anew in place of the stored one.
void submit_pod(const Entry& entry, const State& state, const PodClasses& classes, Submission& submission) {
  Review& review = submission.review;
  PodSpec spec = *entry.pod_spec;
  submission.faults = requests_above_limits(spec);
  const std::vector<std::string> conflicts = apply_limit_defaults(state, review.ns, spec);
  classes.apply(entry.runtime_class, spec);
  const Pod& written = *as<Pod>(review.object);
  auto pod = std::make_shared<Pod>(written);
  describe_pod(spec, *pod);

  const auto* stored = as<Pod>(review.old_object);
  if (stored != nullptr && (charges_the_same(*pod, *stored) || charges_the_same(written, *stored))) {
    review.object = review.old_object;
  } else {
    submission.faults.insert(submission.faults.end(), conflicts.begin(), conflicts.end());
    review.operation = Operation::create;
    review.old_object = nullptr;
    review.object = std::move(pod);
  }
  review.set_pod_spec(std::move(spec));
}

// What a manifest leaves out of a stored claim stays as it is.
void submit_claim(const State& state, Review& review) {
  auto claim = std::make_shared<Claim>(*as<Claim>(review.object));
  if (const auto* stored = as<Claim>(review.old_object)) {
    if (!claim->storage_class) claim->storage_class = stored->storage_class;
    if (claim->volume_name.empty()) claim->volume_name = stored->volume_name;
    if (claim->attributes_classes.empty()) claim->attributes_classes = stored->attributes_classes;
    if (claim->requests == stored->requests) claim->storage = stored->storage;
  } else {
    claim->storage_class = class_of_new_claim(state, *claim);
  }
  review.object = std::move(claim);
}

// The forecast applies the LimitRanges and the default StorageClass itself.
void submit_workload(const Entry& entry, const PodClasses& classes, Submission& submission) {
  auto workload = std::make_shared<Workload>(*as<Workload>(submission.review.object));
  if (workload->controlled) return;
  auto pod_template = std::make_shared<PodTemplate>(*workload->pod_template);
  submission.faults = requests_above_limits(pod_template->spec);
  classes.apply(entry.runtime_class, pod_template->spec);
  workload->pod_template = std::move(pod_template);
  submission.review.object = std::move(workload);
}

}  // namespace

Submission submit(const Entry& entry, const State& state, const PodClasses& classes) {
  const Object& object = *entry.object;
  Submission submission{
      .review = {.resource = object.resource, .ns = object.ns, .name = object.name, .object = entry.object}};
  Review& review = submission.review;
  if (const ObjectPtr* found = state.in(object.resource, object.ns).find(object.name)) {
    review.operation = Operation::update;
    review.old_object = *found;
  }
  if (entry.pod_spec) submit_pod(entry, state, classes, submission);
  if (as<Claim>(&object) != nullptr) submit_claim(state, review);
  if (as<Workload>(&object) != nullptr) submit_workload(entry, classes, submission);
  if (const auto fault = namespace_fault(object)) submission.faults.push_back(*fault);
  return submission;
}

}  // namespace allot
