#include "server/state_source/other_tools/tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "admission/base/text.h"

namespace allot {

std::vector<std::string> other_fields(const Field& object, std::string_view path,
                                      std::initializer_list<std::string_view> known) {
  std::vector<std::string> paths;
  for (const auto& [key, value] : object.members()) {
    if (std::find(known.begin(), known.end(), key) != known.end()) continue;
    const std::string json = to_json(value);
    if (json != "null" && json != "false" && json != "{}" && json != "[]")
      paths.push_back(fmt::format("{}.{}", path, printable(key, 100)));
  }
  return paths;
}

void lose_other_fields(const Field& object, std::string_view path, std::initializer_list<std::string_view> known,
                       Conversion& conversion) {
  if (const auto paths = other_fields(object, path, known); !paths.empty())
    conversion.lost.push_back(fmt::format("allot does not know {}.", join_some(paths, 10)));
}

ConvertedQuota read_quota_spec(const Field& spec, std::string_view path, std::string name, LabelSelector selector,
                               Conversion& conversion) {
  lose_other_fields(spec, path, {"hard", "scopes", "scopeSelector", "name"}, conversion);
  ConvertedQuota quota{.name = std::move(name), .selector = std::move(selector)};
  std::vector<ResourceList::Entry> hard;
  for (const auto& [key, amount] : spec["hard"].members())
    // Only OpenShift's own quotas know the short name.
    hard.push_back({std::string(key == "openshift.io/imagestreams" ? "count/imagestreams.image.openshift.io" : key),
                    read_quantity(amount)});
  quota.hard = ResourceList(std::move(hard));
  if (!spec["scopes"].items().empty()) quota.scopes["scopes"] = to_json(spec["scopes"]);
  if (!spec["scopeSelector"].members().empty()) quota.scopes["scopeSelector"] = to_json(spec["scopeSelector"]);
  return quota;
}

LabelSelector select_label(std::string key, std::string value) {
  return {{{std::move(key), Requirement::Operator::in, {std::move(value)}}}};
}

std::optional<LabelSelector> select_present_members(const std::set<std::string>& members, std::string_view choice,
                                                    const Converter& others, Conversion& conversion) {
  const std::string cause = fmt::format("It selects namespaces by {}, which a ClusterQuota cannot.", choice);
  if (!members.empty()) {
    conversion.differences.push_back(
        cause +
        " So its present members are listed by name, and a new namespace does not join: give them a label in common.");
    return select_by_name(members);
  }
  if (others.namespaces().empty())
    conversion.lost.push_back(cause + " Add the Namespaces to the input, and its members are listed by name.");
  else
    conversion.differences.push_back(cause + " No namespace matches now, so it gets no ClusterQuota.");
  return std::nullopt;
}

}  // namespace allot
