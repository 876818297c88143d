// A ClusterResourceQuota limits the sum over the namespaces that match both its labels and its annotations.

#include <algorithm>
#include <utility>

#include "admission/base/text.h"
#include "server/state_source/other_tools/tools.h"

namespace allot {

void convert_cluster_resource_quota(const OtherObject& object, Conversion& conversion) {
  const Field spec = object.json["spec"];
  const Field choice = spec["selector"];
  lose_other_fields(spec, "spec", {"selector", "quota"}, conversion);
  for (const std::string& path : other_fields(choice, "spec.selector", {"labels", "annotations"}))
    throw BadInput(path + ": is not a field of this selector (use labels or annotations)");
  const Labels annotations = read_labels(choice["annotations"]);
  if (!choice["labels"] && annotations.empty()) choice.fail("needs labels or annotations");

  conversion.used = read_resource_list(object.status["total"]["used"]);
  conversion.known_members = object.copied_to;
  for (const Field member : object.status["namespaces"].items())
    conversion.known_members.emplace(member["namespace"].required_text());
  // The status may be of an earlier selector.
  std::erase_if(conversion.known_members,
                [&](const std::string& ns) { return object.others.namespaces().contains(ns); });

  std::optional<LabelSelector> selector = read_label_selector(choice["labels"]);
  if (!annotations.empty()) {
    std::set<std::string> members = conversion.known_members;
    for (const std::string& ns : object.others.annotated(annotations.front().first, annotations.front().second)) {
      const Converter::KnownNamespace& known = object.others.namespaces().at(ns);
      if (selector->matches(known.labels) &&
          std::includes(known.annotations.begin(), known.annotations.end(), annotations.begin(), annotations.end()))
        members.insert(ns);
    }
    selector = select_present_members(members, "the annotation " + printable(annotations.front().first, 100),
                                      object.others, conversion);
  }
  if (!selector) return;
  conversion.membership = *selector;
  conversion.quotas.push_back(
      read_quota_spec(spec["quota"], "spec.quota", object.name, std::move(*selector), conversion));
}

}  // namespace allot
