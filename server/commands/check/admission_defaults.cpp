#include "server/commands/check/admission_defaults.h"

#include "admission/kinds/metadata_faults.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/workloads/autoscaler.h"
#include "admission/kinds/workloads/workload.h"
#include "quota/forecast/model/gated_fields.h"
#include "quota/forecast/model/injection.h"

namespace allot {
namespace {

bool charges_the_same(const Pod& left, const Pod& right) {
  return left.footprint == right.footprint && left.has_deadline == right.has_deadline &&
         left.cross_namespace_affinity == right.cross_namespace_affinity &&
         (left.priority_class->empty() || left.priority_class == right.priority_class) &&
         (left.node_name->empty() || left.node_name == right.node_name) && left.volumes.size() == right.volumes.size();
}

// Applying a pod again changes nothing, whatever the policy is by now. Its resources cannot be updated, so a pod that
// differs is judged as one made anew in place of the stored one.
void submit_pod(const Entry& entry, const State& state, Submission& submission) {
  Review& review = submission.review;
  PodSpec spec = entry.pod->spec;
  forecasting::drop_gated_fields(state, review.ns, spec);
  forecasting::inject_declared(state, review.ns, *entry.pod, spec);
  std::vector<std::string> invalid = forecasting::apply_pod_defaults(state, state, review.ns, entry.pod->spec, spec);
  std::vector<std::string> missing = forecasting::apply_pod_classes(state, spec);
  const Pod& written = *as<Pod>(review.object);
  auto pod = std::make_shared<Pod>(written);
  describe_pod(spec, *pod);

  const auto* stored = as<Pod>(review.old_object);
  if (stored != nullptr && (charges_the_same(*pod, *stored) || charges_the_same(written, *stored))) {
    // Its labels can change, and may move it to another cap.
    auto relabelled = std::make_shared<Pod>(*stored);
    PodDetails details = *stored->details;
    details.marks = written.details->marks;
    relabelled->details = Shared(std::move(details));
    review.object = std::move(relabelled);
  } else {
    submission.faults = findings(Rule::invalid, std::move(invalid));
    append(submission.faults, findings(Rule::missing_class, std::move(missing)));
    review.operation = Operation::create;
    review.old_object = nullptr;
    review.object = std::move(pod);
  }
  review.pod_spec = std::move(spec);
}

// What a manifest leaves out of a stored claim stays as it is.
void submit_claim(const State& state, Review& review) {
  auto claim = std::make_shared<Claim>(*as<Claim>(review.object));
  if (const auto* stored = as<Claim>(review.old_object)) {
    if (!claim->storage_class) claim->storage_class = stored->storage_class;
    if (claim->volume_name.empty()) claim->volume_name = stored->volume_name;
    if (claim->attributes_classes.empty()) claim->attributes_classes = stored->attributes_classes;
  } else {
    claim->storage_class = class_of_new_claim(state, *claim);
  }
  review.object = std::move(claim);
}

// What others use of it does not change with its terms.
void submit_quota(Review& review) {
  const auto* stored = as<Quota>(review.old_object);
  if (stored == nullptr) return;
  auto quota = std::make_shared<Quota>(*as<Quota>(review.object));
  quota->unseen_used = stored->unseen_used;
  quota->unseen_kept = stored->unseen_kept;
  review.object = std::move(quota);
}

// Applying a manifest leaves the status alone.
void submit_autoscaler(Review& review) {
  const auto* stored = as<Autoscaler>(review.old_object);
  if (stored == nullptr) return;
  auto autoscaler = std::make_shared<Autoscaler>(*as<Autoscaler>(review.object));
  autoscaler->scaled_to_zero = stored->scaled_to_zero;
  review.object = std::move(autoscaler);
}

}  // namespace

Submission submit(const Entry& entry, const State& state) {
  const Object& object = *entry.object;
  Submission submission{
      .review = {.resource = object.resource, .ns = object.ns, .name = object.name, .object = entry.object}};
  Review& review = submission.review;
  if (const ObjectPtr* found = state.in(object.resource, object.ns).find(object.name)) {
    review.operation = Operation::update;
    review.old_object = *found;
  }
  if (entry.pod) submit_pod(entry, state, submission);
  if (as<Claim>(&object) != nullptr) submit_claim(state, review);
  if (as<Autoscaler>(&object) != nullptr) submit_autoscaler(review);
  if (as<Quota>(&object) != nullptr) submit_quota(review);
  if (const auto fault = namespace_fault(object)) submission.faults.push_back({Rule::invalid, *fault});
  return submission;
}

}  // namespace allot
