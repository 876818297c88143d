#include "server/webhook/rules/registration/conditions.h"

#include <fmt/core.h>

#include "admission/base/text.h"
#include "admission/kinds/metadata_faults.h"
#include "admission/kinds/pods/pod_marks.h"
#include "admission/values/mode.h"
#include "admission/values/resource_name.h"

namespace allot::conditions {
namespace {

// A JSON list of strings is one in CEL too.
std::string cel_list(const std::vector<std::string>& texts) {
  std::vector<std::string> literals;
  literals.reserve(texts.size());
  for (const std::string& text : texts) literals.push_back(json_string(text));
  return "[" + join(literals, ", ") + "]";
}

// Each of `fields` is a path below the object.
std::string any_differs(const std::vector<std::string_view>& fields) {
  std::vector<std::string> tests;
  tests.reserve(fields.size());
  for (const std::string_view field : fields) tests.push_back(fmt::format("object.{0} != oldObject.{0}", field));
  return join(tests, " || ");
}

std::string is_not(std::string_view resource) {
  return fmt::format(R"(request.resource.resource != "{}" || request.resource.group != "{}")", plural_of(resource),
                     group_of(resource));
}

Condition on_update(std::string name, std::string_view resource, const std::string& test) {
  return {std::move(name), fmt::format(R"(request.operation != "UPDATE" || {} || {})", is_not(resource), test)};
}

// Whether the label `key` is one of `labels`.
std::string key_is_among(const std::set<std::string>& labels) {
  std::vector<std::string> valid;
  for (const std::string& label : labels)
    if (is_qualified_name(label)) valid.push_back(label);
  return valid.size() > max_labels ? "true" : "key in " + cel_list(valid);
}

// Whether a write sets, changes or removes a label whose `key` passes the test.
std::string changes_a_label(const std::string& key_test) {
  return fmt::format(
      R"(object.metadata.?labels.orValue({{}}).exists(key, ({0}) && (request.operation == "CREATE" )"
      R"(|| oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || (request.operation == "UPDATE" )"
      R"(&& oldObject.metadata.?labels.orValue({{}}).exists(key, ({0}) && !object.metadata.?labels[?key].hasValue())))",
      key_test);
}

// Whether a pod has so many labels that allot reads none. Labels are ASCII, so their size is their bytes.
std::string has_unread_labels(std::string_view pod) {
  return fmt::format(
      "({0}.metadata.?labels.orValue({{}}).map(key, size(key) + size({0}.metadata.labels[key]) + 2).sum() > {1})", pod,
      PodLabels::max_bytes);
}

// Any label can hide those in use, by making all too large to read. Most updates change none, and stop at the first
// test.
std::string changes_labels_in_use(const std::set<std::string>& labels) {
  return fmt::format("({} && ({} || {} != {}))", any_differs({"metadata.?labels"}),
                     changes_a_label(key_is_among(labels)), has_unread_labels("object"),
                     has_unread_labels("oldObject"));
}

std::string changes_group() {
  const std::string size = fmt::format(R"(metadata.?annotations[?"{}"])", group_size_annotation);
  const std::string label = fmt::format(R"(metadata.?labels[?"{}"])", group_label);
  return fmt::format("(object.{}.hasValue() && ({}))", size, any_differs({size, label}));
}

// A deadline that is set can only be shortened, which takes nothing.
Condition pod_update_changes_usage(const std::set<std::string>& labels) {
  std::string test =
      fmt::format(R"(request.?subResource.orValue("") == "resize" )"
                  R"(|| has(object.spec.activeDeadlineSeconds) != has(oldObject.spec.activeDeadlineSeconds) || {} )"
                  R"(|| (oldObject.spec.?nodeName.orValue("") == "" && ({})))",
                  any_differs({"spec.containers.map(c, c.?resources)"}),
                  any_differs({"spec.?tolerations", "spec.?nodeSelector", "spec.?affinity"}));
  test += " || " + changes_group();
  if (!labels.empty()) test += " || " + changes_labels_in_use(labels);
  return on_update("pod-update-changes-usage", "pods", test);
}

// Kubernetes puts this object into every namespace, and no pod starts without it.
Condition is_not_standard_object(std::string name, std::string_view resource, std::string_view object,
                                 const std::string& controller) {
  const std::vector<std::string> users{"system:serviceaccount:kube-system:" + controller,
                                       "system:kube-controller-manager"};
  return {std::move(name), fmt::format(R"({} || request.?name.orValue("") != "{}" )"
                                       R"(|| !(request.userInfo.?username.orValue("") in {}))",
                                       is_not(resource), object, cel_list(users))};
}

// The API server sets the label with the name on every new namespace.
std::string changes_a_guarded_label(const NamespaceGuard& guard) {
  return changes_a_label(fmt::format(R"(key != "kubernetes.io/metadata.name" && (key.startsWith("{}") || {}))",
                                     own_label_prefix, key_is_among(guard.labels)));
}

// The authorizer comes last, so that it is asked only when all else holds.
std::string can_be_refused(const NamespaceGuard& guard) {
  std::vector<std::string> tests;
  if (guard.only_if_labelled)
    tests.push_back(fmt::format(
        R"(request.operation == "UPDATE" && oldObject.metadata.?labels[?"{}"].orValue("") == "enforce")", mode_label));
  if (!guard.counts_namespaces) {
    tests.push_back("(" + changes_a_guarded_label(guard) + ")");
    tests.emplace_back(R"(!authorizer.group("allot.dev").resource("clusterquotas").check("update").allowed())");
  }
  return tests.empty() ? "true" : join(tests, " && ");
}

}  // namespace

// The API server writes its own priority levels and Service while it starts, and does not become ready without them.
Condition user_is_not_exempt(std::vector<std::string> users, const std::vector<std::string>& groups) {
  users.insert(users.begin(), "system:apiserver");
  std::string test = fmt::format(R"(!(request.userInfo.?username.orValue("") in {}))", cel_list(users));
  if (!groups.empty())
    test += fmt::format(" && !request.userInfo.?groups.orValue([]).exists(group, group in {})", cel_list(groups));
  return {"user-is-not-exempt", test};
}

Condition namespace_is_not_exempt(const std::vector<std::string>& prefixes) {
  return {"namespace-is-not-exempt",
          fmt::format(R"(!{}.exists(prefix, request.?namespace.orValue("").startsWith(prefix)))", cel_list(prefixes))};
}

std::optional<Condition> write_can_take_room(std::string_view resource, const std::set<std::string>& pod_labels) {
  if (resource == "pods") return pod_update_changes_usage(pod_labels);
  if (resource == "services")
    return on_update("service-update-changes-usage", resource,
                     any_differs({"spec.?type", "spec.?ports", "spec.?allocateLoadBalancerNodePorts"}));
  if (resource == "persistentvolumeclaims")
    return on_update("claim-update-changes-usage", resource,
                     any_differs({"spec.?resources", "spec.?storageClassName", "spec.?volumeAttributesClassName",
                                  R"(metadata.?annotations[?"volume.beta.kubernetes.io/storage-class"])"}));
  if (resource == "resourceclaims.resource.k8s.io")
    return on_update("device-claim-update-changes-usage", resource,
                     any_differs({R"(metadata.?annotations[?"resource.kubernetes.io/extended-resource-claim"])",
                                  "metadata.?ownerReferences"}));
  if (resource == "configmaps")
    return is_not_standard_object("is-not-the-root-ca", resource, "kube-root-ca.crt", "root-ca-cert-publisher");
  if (resource == "serviceaccounts")
    return is_not_standard_object("is-not-the-default-account", resource, "default", "service-account-controller");
  if (resource == "leases.coordination.k8s.io")
    return Condition{"is-not-a-nodes-lease",
                     is_not(resource) + R"( || request.?namespace.orValue("") != "kube-node-lease")"};
  return std::nullopt;
}

// Only a grace that is longer than the pod's own commits more hours, and only a pod with a deadline commits any. A
// kubelet's delete sets a grace of zero. An eviction does not carry its pod, so any grace that it names may be longer.
Condition pod_delete_sets_grace() {
  return {
      "pod-delete-lengthens-grace",
      R"(request.operation == "DELETE" )"
      R"(? has(oldObject.spec.activeDeadlineSeconds) && !has(oldObject.metadata.deletionTimestamp) )"
      R"(&& request.?options.?gracePeriodSeconds.orValue(0) > oldObject.spec.?terminationGracePeriodSeconds.orValue(30) )"
      R"(: (request.?subResource.orValue("") != "eviction" || object.?deleteOptions.?gracePeriodSeconds.orValue(0) > 0))"};
}

Condition share_changes() { return on_update("share-changes", "quotashares.allot.dev", any_differs({"?spec"})); }

Condition namespace_write_matters(const NamespaceGuard& guard, bool sends_every_create) {
  const std::string changes = changes_a_guarded_label(guard);
  if (sends_every_create) return {"namespace-is-new-or-relabelled", R"(request.operation == "CREATE" || )" + changes};
  return {"label-in-use-changes", changes};
}

Condition namespace_write_can_be_refused(const NamespaceGuard& guard, bool can) {
  if (can) return {"it-can-be-refused", can_be_refused(guard)};
  return {"it-cannot-be-refused", "!(" + can_be_refused(guard) + ")"};
}

}  // namespace allot::conditions
