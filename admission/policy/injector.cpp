#include "admission/policy/injector.h"

#include "admission/values/kube_version.h"
#include "admission/values/strict_fields.h"

namespace allot {
namespace {

LabelSelector read_bounded_selector(const Field& field) {
  constexpr std::size_t most_bytes = 32 << 10;
  require_only(field, {"matchLabels", "matchExpressions"});
  LabelSelector selector = read_label_selector(field);
  if (weight_of(selector.requirements) > most_bytes) field.fail("has too many values");
  return selector;
}

std::vector<Injector::Condition> read_conditions(const Field& list) {
  std::vector<Injector::Condition> conditions;
  for (const Field entry : at_most(Injector::max_entries, list)) {
    require_only(entry, {"namespaceLabels", "namespaceAnnotations", "podLabels", "podAnnotations", "hostNetwork",
                         "nodesBefore"});
    const Field version = entry["nodesBefore"];
    if (version && !parse_minor_version(version.text())) version.fail("is not a version (write it like \"1.33\")");
    conditions.push_back({read_bounded_selector(entry["namespaceLabels"]),
                          read_bounded_selector(entry["namespaceAnnotations"]),
                          read_bounded_selector(entry["podLabels"]), read_bounded_selector(entry["podAnnotations"]),
                          entry["hostNetwork"].boolean(), parse_minor_version(version.text())});
  }
  return conditions;
}

void read_additions(const Field& list, bool is_init, Injector& injector) {
  for (const Field entry : at_most(Injector::max_entries, list)) {
    require_only(entry, {"name", "resources", "restartPolicy", "unless", "position", "merge"});
    const Field position = entry["position"];
    if (position && (!is_init || (position.text() != "First" && position.text() != "Last")))
      position.fail("can only be First or Last, on an init container");
    require_only(entry["resources"], {"requests", "limits"});
    const Field policy = entry["restartPolicy"];
    if (policy && (!is_init || policy.text() != "Always")) policy.fail("can only be Always, on an init container");
    const Container container{std::string(entry["name"].required_text()), read_resources(entry["resources"]),
                              static_cast<bool>(policy)};
    for (const auto& [name, request] : container.resources.requests)
      if (const Quantity* limit = container.resources.limits.find(name); limit != nullptr && request > *limit)
        entry["resources"]["requests"][name].fail("is above its limit of " + limit->to_string());
    if (container.resources.requests.size() + container.resources.limits.size() > 2 * Injector::max_entries)
      entry["resources"].fail("has too many entries");
    for (const Injector::Addition& earlier : injector.additions)
      if (earlier.container.name == container.name && earlier.unless.empty())
        entry["name"].fail("is that of an earlier container, which has no `unless`");
    injector.additions.push_back({container, is_init, read_conditions(entry["unless"]), position.text() == "Last",
                                  entry["merge"].boolean().value_or(false)});
  }
}

}  // namespace

void read_body(const Field& object, const ReadOptions& /*options*/, Injector& injector) {
  const Field spec = object["spec"];
  require_only(spec, {"when", "unless", "containers", "initContainers", "sizedBy"});
  injector.when = read_conditions(spec["when"]);
  if (injector.when.empty()) spec["when"].fail("is required (write [{}] for every pod)");
  injector.unless = read_conditions(spec["unless"]);
  read_additions(spec["initContainers"], true, injector);
  read_additions(spec["containers"], false, injector);
  if (injector.additions.empty()) spec["containers"].fail("is required, unless there are initContainers");

  const Field sized_by = spec["sizedBy"];
  require_only(sized_by, {"requests", "limits", "dropsDefaults", "inherited"});
  for (const std::string_view side : {"requests", "limits"}) {
    if (sized_by[side].members().size() > Injector::max_entries) sized_by[side].fail("has too many entries");
    for (const auto& [resource, annotation] : sized_by[side].members())
      injector.sizings.push_back({std::string(annotation.required_text()), std::string(resource), side == "limits"});
  }
  injector.drops_defaults = sized_by["dropsDefaults"].boolean().value_or(false);
  injector.inherited = sized_by["inherited"].boolean().value_or(false);
}

}  // namespace allot
