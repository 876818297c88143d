#include "admission/objects/policy.h"

#include <algorithm>
#include <array>

#include "admission/base/text.h"
#include "admission/json/parser.h"

namespace allot {
namespace {

constexpr std::array<std::string_view, 7> scope_names{"Terminating",          "NotTerminating",
                                                      "BestEffort",           "NotBestEffort",
                                                      "PriorityClass",        "CrossNamespacePodAffinity",
                                                      "VolumeAttributesClass"};

std::string read_scope_name(const Field& field) {
  const std::string_view name = field.required_text();
  if (std::find(scope_names.begin(), scope_names.end(), name) == scope_names.end())
    field.fail(in_quotes(name) + " is not a scope (use " + join({scope_names.begin(), scope_names.end()}, ", ") + ")");
  return std::string(name);
}

std::vector<Requirement> read_scopes(const Field& spec) {
  std::vector<Requirement> scopes;
  for (const Field scope : spec["scopes"].items()) scopes.push_back({.key = read_scope_name(scope)});
  for (const Field expression : spec["scopeSelector"]["matchExpressions"].items())
    scopes.push_back(read_scope_requirement(expression));
  return scopes;
}

}  // namespace

Requirement read_scope_requirement(const Field& field) {
  const std::string name = read_scope_name(field["scopeName"]);
  Requirement requirement = read_requirement(field, "scopeName");
  if (!name.ends_with("Class") && requirement.op != Requirement::Operator::exists)
    field["operator"].fail("must be Exists for the scope " + name);
  return requirement;
}

void read_body(const Field& object, const ReadOptions& options, Quota& quota) {
  const auto attempt = [&](auto read) {
    try {
      read();
    } catch (const BadInput& fault) {
      if (!options.stored) throw;
      quota.faults.emplace_back(fault.what());
    }
  };
  const Field spec = object["spec"];
  quota.generation = object["metadata"]["generation"].integer().value_or(0);
  if (options.stored) quota.status = to_json(object["status"]);

  // A bad amount costs one key. Bad scopes or a bad selector cost them all, since no one can tell whom they bind.
  attempt([&] {
    quota.scopes = read_scopes(spec);
    if (quota.is_shared()) {
      if (!spec["namespaceSelector"])
        spec["namespaceSelector"].fail("is required (write {} to select every namespace)");
      quota.namespace_selector = read_label_selector(spec["namespaceSelector"]);
    }
    std::vector<ResourceList::Entry> hard;
    for (const auto& member : spec["hard"].members())
      attempt([&] { hard.push_back({std::string(member.first), read_quantity(member.second)}); });
    quota.hard = ResourceList(std::move(hard));
  });
}

void read_body(const Field& object, const ReadOptions& /*options*/, LimitRange& range) {
  for (const Field field : object["spec"]["limits"].items()) {
    LimitRange::Item item{.type = std::string(field["type"].required_text()),
                          .min = read_resource_list(field["min"]),
                          .max = read_resource_list(field["max"]),
                          .max_ratio = read_resource_list(field["maxLimitRequestRatio"]),
                          .default_limit = read_resource_list(field["default"]),
                          .default_request = read_resource_list(field["defaultRequest"])};
    if (item.type == "Container") {
      item.default_limit.fill_from(item.max);
      item.default_request.fill_from(item.default_limit);
      item.default_request.fill_from(item.min);
    } else if (item.type != "Pod" && item.type != "PersistentVolumeClaim" && item.type.find('/') == std::string::npos) {
      field["type"].fail(in_quotes(item.type) + " is not a limit type (use Container, Pod or PersistentVolumeClaim)");
    }
    range.items.push_back(std::move(item));
  }
}

}  // namespace allot
