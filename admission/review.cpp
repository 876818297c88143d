#include "admission/review.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <tuple>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/binding.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/workloads/scale.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"

namespace allot {
namespace {

constexpr std::array<std::string_view, 4> operation_names{"CREATE", "UPDATE", "DELETE", "CONNECT"};

void expect(const Field& field, std::string_view wanted) {
  if (field.required_text() != wanted)
    field.fail(fmt::format("expected {}, found {}", wanted, in_quotes(field.text())));
}

Operation read_operation(const Field& field) {
  const auto* found = std::find(operation_names.begin(), operation_names.end(), field.required_text());
  if (found == operation_names.end())
    field.fail(in_quotes(field.text()) + " is not an operation (use CREATE, UPDATE, DELETE or CONNECT)");
  return static_cast<Operation>(found - operation_names.begin());
}

// A review typed by hand may leave out the resource of a known kind, but must not name another: no handler would see
// it.
std::string read_resource(const Field& request, bool has_subresource) {
  const Field kind = request["kind"];
  const Field given = request["resource"];
  const Kind* known = find_kind(kind["group"].text(), kind["kind"].text());
  if (!given && known != nullptr) return std::string(known->resource);
  std::string resource =
      qualified_resource(given["resource"].required_text(), (given["group"] ? given : kind)["group"].text());
  if (known != nullptr && !has_subresource && known->resource != resource)
    given.fail(fmt::format("is {}, but a {} is one of {}", in_quotes(resource), known->name, known->resource));
  return resource;
}

Object read_identity(const Review& review, const Field& object, const ReadOptions& options) {
  if (!object) object.fail("is required for " + std::string(operation_name(review.operation)));
  Object metadata = read_bare_object(review.resource, object, options);
  if (!review.ns.empty() && !metadata.ns.empty() && metadata.ns != review.ns)
    object["metadata"]["namespace"].fail("is not the request's namespace, " + in_quotes(review.ns));
  if (review.operation != Operation::create) return metadata;
  // The API server always sets these. Without them, two reviews typed by hand would pass for one object.
  if (!metadata.uid) metadata.uid = Uid::from(review.uid);
  if (metadata.name.empty() && !metadata.ns.empty())
    metadata.name = object["metadata"]["generateName"].string() + review.uid;
  return metadata;
}

ObjectPtr read_carried(const Review& review, const Field& object, const ReadOptions& options,
                       std::optional<PodSpec>& pod_spec) {
  Object metadata = read_identity(review, object, options);
  if (review.subresource == "binding" || review.resource == Binding::resource_name)
    return read_as<Binding>(std::move(metadata), object, options);
  if (review.subresource == "scale") return read_as<Scale>(std::move(metadata), object, options);
  if (!carries_its_object(review.subresource)) return std::make_shared<Object>(std::move(metadata));
  if (review.resource != Pod::resource_name) return read_rest(std::move(metadata), object, options);
  auto pod = with_only_metadata<Pod>(std::move(metadata));
  pod_spec = read_body(object, options, *pod);
  return pod;
}

void read_objects(const Field& request, const ReadOptions& options, Review& review) {
  const Field object = request["object"];
  const Field old_object = request["oldObject"];
  const auto keeps_spec = [&] { return object["spec"] && to_json(object["spec"]) == to_json(old_object["spec"]); };
  std::optional<PodSpec> old_spec;
  if (review.operation == Operation::update || (review.operation == Operation::remove && old_object)) {
    try {
      ReadOptions old_options = options;
      old_options.stored = true;
      review.old_object = read_carried(review, old_object, old_options, old_spec);
    } catch (const BadInput&) {
      // What is stored but unreadable can still be deleted, or lose a finalizer: that makes nothing worse.
      if (review.is_write() && !keeps_spec()) throw;
      review.old_object = std::make_shared<Object>(read_identity(review, old_object, options));
      if (review.is_write()) review.object = std::make_shared<Object>(read_identity(review, object, options));
      return;
    }
  }
  if (!review.is_write()) return;
  ReadOptions new_options = options;
  new_options.stored = as<Quota>(review.old_object) != nullptr && keeps_spec();
  std::optional<PodSpec> spec;
  review.object = read_carried(review, object, new_options, spec);
  if (const auto controller = find_controller(object["metadata"]))
    review.workload = printable((*controller)["kind"].string() + "/" + (*controller)["name"].string(), 320);
  if (!spec) return;
  if (old_spec && (review.subresource.empty() || review.subresource == "resize")) {
    const auto sizes = [](const PodSpec& one) { return std::tie(one.containers, one.init_containers, one.pod_level); };
    review.resizes = sizes(*spec) != sizes(*old_spec) || !review.subresource.empty();
    if (review.resizes) review.old_pod_spec = std::move(old_spec);
  }
  review.pod_spec = std::move(spec);
}

// Quotas read no more of these than their metadata.
bool is_read_only_for_advice(const Review& review) {
  for (const std::string_view measured : {Pod::resource_name, Service::resource_name, Claim::resource_name,
                                          DeviceClaim::resource_name, Namespace::resource_name, Binding::resource_name})
    if (review.resource == measured) return false;
  // Our own kinds have no newer version than ours.
  return group_of(review.resource) != "allot.dev";
}

void keep_metadata(const Field& request, const ReadOptions& options, Review& review) try {
  if (review.operation == Operation::update)
    review.old_object = std::make_shared<Object>(read_identity(review, request["oldObject"], options));
  review.object = std::make_shared<Object>(read_identity(review, request["object"], options));
} catch (const BadInput&) {
  review.old_object = nullptr;
}

// Whoever makes pod.cpp, pod_spec.cpp or this file read one of these must take it off the list.
bool is_unread_in_pod_review(std::string_view key) {
  const auto is_any_of = [key](const auto&... names) {
    return ((key.size() == sizeof names - 1 && std::memcmp(key.data(), names, sizeof names - 1) == 0) || ...);
  };
  return is_any_of("managedFields", "requestKind", "requestResource", "args", "command", "env", "envFrom", "ports",
                   "volumeMounts", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "securityContext",
                   "configMap", "projected", "groups");
}

}  // namespace

// A StatefulSet's claims have no owner.
bool Review::is_from_controller() const {
  return (object && object->owner) || user.starts_with("system:serviceaccount:kube-system:") ||
         user == "system:kube-controller-manager";
}

bool Review::is_policy() const {
  return ns.empty() || resource == Quota::resource_name || resource == Quota::share_resource_name ||
         resource == LimitRange::resource_name;
}

bool carries_its_object(std::string_view subresource) {
  return subresource.empty() || subresource == "status" || subresource == "resize" || subresource == "finalize" ||
         subresource == "ephemeralcontainers";
}

std::string_view operation_name(Operation operation) { return operation_names.at(static_cast<std::size_t>(operation)); }

Review read_review(const Field& document, WallTime now, const Describe& describe) {
  expect(document["kind"], "AdmissionReview");
  expect(document["apiVersion"], "admission.k8s.io/v1");
  const Field request = document["request"];
  Review review{.uid = std::string(request["uid"].required_text()),
                .operation = read_operation(request["operation"]),
                .subresource = request["subResource"].string(),
                .ns = request["namespace"].string(),
                .name = request["name"].string(),
                .user = request["userInfo"]["username"].string(),
                .dry_run = request["dryRun"].boolean().value_or(false)};
  review.resource = read_resource(request, !review.subresource.empty());
  if (review.resource == Namespace::resource_name || review.resource == Quota::share_resource_name)
    review.user_info = to_json(request["userInfo"]);
  const auto described_by = describe && find_kind(review.resource) == nullptr ? describe(review.resource) : nullptr;
  const ReadOptions options{
      .now = now, .ns = review.ns, .name = review.name, .in_review = true, .described_by = described_by.get()};
  try {
    read_objects(request, options, review);
    if (review.operation == Operation::remove)
      review.grace_seconds = request["options"]["gracePeriodSeconds"].integer();
    if (review.subresource == "eviction")
      review.grace_seconds = request["object"]["deleteOptions"]["gracePeriodSeconds"].integer();
  } catch (const BadInput& fault) {
    review.fault = fault.what();
    review.object = review.old_object = nullptr;
    if (review.is_write() && is_read_only_for_advice(review)) keep_metadata(request, options, review);
  }
  if (const ObjectPtr& subject = review.object ? review.object : review.old_object) {
    review.ns = subject->ns;
    review.name = subject->name;
  }
  return review;
}

Review read_review(JsonParser& parser, std::string_view text, WallTime now, const Describe& describe) {
  // Only a guess, from how the API server starts a review. If it was wrong, the review is read again.
  constexpr std::string_view pods = R"("resource":"pods"})";
  if (memmem(text.data(), std::min<std::size_t>(text.size(), 320), pods.data(), pods.size()) != nullptr) {
    Review review = read_review(parser.parse(text, is_unread_in_pod_review), now);
    if (review.resource == Pod::resource_name) return review;
  }
  return read_review(parser.parse(text), now, describe);
}

}  // namespace allot
