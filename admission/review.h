#pragma once

#include <optional>
#include <string>

#include "admission/objects/object.h"
#include "admission/objects/pod_spec.h"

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
  std::string user_info;  // As JSON, and only for a Namespace: the one write for which allot asks the authorizer.
  bool dry_run = false;

  ObjectPtr object;                 // Set for a create or an update.
  ObjectPtr old_object;             // Set for an update, and for a delete that carries it.
  std::optional<PodSpec> pod_spec;  // Set if `object` is a Pod.

  // Why the objects could not be read. They are then null.
  std::optional<std::string> fault;

  bool is_write() const { return operation == Operation::create || operation == Operation::update; }
};

// Most subresources carry a kind of their own, such as an Eviction. These carry the object itself.
bool carries_its_object(std::string_view subresource);

std::string_view operation_name(Operation operation);

// Throws BadInput if `document` is no AdmissionReview. A fault inside its objects is left in `fault`, to be answered.
Review read_review(const Field& document, WallTime now);

// The same from text, sparing `parser` the parts of a pod that no decision reads.
class JsonParser;
Review read_review(JsonParser& parser, std::string_view text, WallTime now);

}  // namespace allot
