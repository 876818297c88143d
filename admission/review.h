#pragma once

#include <functional>
#include <optional>
#include <string>

#include "admission/kinds/object.h"
#include "admission/kinds/pods/pod_spec.h"

namespace allot {

enum class Operation { create, update, remove, connect };

// One write to judge. It owns all that it holds.
struct Review {
  std::string uid;
  Operation operation = Operation::create;
  std::string resource;  // With its group.
  std::string subresource;
  std::string ns;  // Empty for a cluster-scoped object, a Namespace included.
  std::string name;
  std::string user;
  std::string user_info;  // As JSON, and only for a Namespace or a share, for which allot may ask the authorizer.
  bool dry_run = false;
  std::optional<std::int64_t> grace_seconds;  // What a delete or an eviction asks for.

  ObjectPtr object;                     // Set for a create or an update.
  ObjectPtr old_object;                 // Set for an update, and for a delete that carries it.
  std::optional<PodSpec> pod_spec;      // Set if `object` is a Pod.
  std::optional<PodSpec> old_pod_spec;  // Set if `resizes`.

  bool resizes = false;  // A pod's resources change: through `resize`, or before Kubernetes 1.32 by a plain update.
  std::string workload;  // The object's controlling owner, as Kind/name.

  // Why the objects could not be read. They are then null, or if only advice reads more than metadata, bare.
  std::optional<std::string> fault;

  // A controller has a few workers for the whole cluster, and a back-off of its own.
  bool is_from_controller() const;
  // The write is to a quota, a LimitRange or something cluster-scoped.
  bool is_policy() const;

  bool is_write() const { return operation == Operation::create || operation == Operation::update; }
};

// Most subresources carry a kind of their own, such as an Eviction. These carry the object itself.
bool carries_its_object(std::string_view subresource);

std::string_view operation_name(Operation operation);

// The WorkloadKind of a custom resource, or null.
using Describe = std::function<std::shared_ptr<const WorkloadKind>(std::string_view resource)>;

// Throws BadInput if `document` is no AdmissionReview. A fault inside its objects is left in `fault`, to be answered.
Review read_review(const Field& document, WallTime now, const Describe& describe = {});

// The same from text, sparing `parser` the parts of a pod that no decision reads.
class JsonParser;
Review read_review(JsonParser& parser, std::string_view text, WallTime now, const Describe& describe = {});

}  // namespace allot
