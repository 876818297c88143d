// A HierarchicalResourceQuota limits the sum over its namespace and all below it. HNC gives each of those the label
// NAMESPACE.tree.hnc.x-k8s.io/depth.

#include "admission/json/parser.h"
#include "server/state_source/other_tools/tools.h"

namespace allot {
namespace {

// `root` and its descendants, as far as the objects at hand show them.
std::set<std::string> known_subtree(const std::string& root, const Converter& others) {
  std::multimap<std::string, std::string> children;
  for (const Converter::Kept* anchor : others.all_of_kind("SubnamespaceAnchor"))
    children.emplace(anchor->ns, anchor->name);
  JsonParser parser;
  for (const Converter::Kept* hierarchy : others.all_of_kind("HierarchyConfiguration"))
    children.emplace(parser.parse(hierarchy->json)["spec"]["parent"].text(), hierarchy->ns);

  std::set<std::string> subtree;
  for (std::vector<std::string> waiting{root}; !waiting.empty();) {
    const std::string ns = waiting.back();
    waiting.pop_back();
    if (!subtree.insert(ns).second) continue;
    for (auto [child, end] = children.equal_range(ns); child != end; ++child) waiting.push_back(child->second);
    for (const std::string& child : others.annotated("hnc.x-k8s.io/subnamespace-of", ns)) waiting.push_back(child);
  }
  return subtree;
}

}  // namespace

void convert_hierarchical_quota(const OtherObject& object, Conversion& conversion) {
  const std::string label = object.ns + ".tree.hnc.x-k8s.io/depth";
  conversion.membership.requirements.push_back({.key = label});
  conversion.quotas.push_back(
      read_quota_spec(object.json["spec"], "spec", object.ns + "-" + object.name, conversion.membership, conversion));
  conversion.known_members = known_subtree(object.ns, object.others);
  conversion.used = read_resource_list(object.status["used"]);
  conversion.differences.push_back("HNC keeps the label " + label +
                                   " on the subtree. Without HNC, a new namespace needs it from you.");
}

}  // namespace allot
