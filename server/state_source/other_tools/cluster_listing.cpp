#include "server/state_source/other_tools/cluster_listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/values/resource_name.h"

namespace allot {
namespace {

// False if the user may not. `ns` is empty for the whole cluster.
bool list_other_kind(ClusterSession& session, const OtherKind& kind, const std::string& ns, Converter& converter) {
  const auto served = session.find(qualified_resource(kind.plural, kind.group));
  return !served || session.list(
                        ns.empty() ? served->path() : served->path_in(ns), false,
                        [&](const Field& item) { converter.take(kind.group, kind.kind, item, ns); }, [] {});
}

}  // namespace

std::vector<std::string> list_other_quotas(ClusterSession& session, OtherKinds which,
                                           const std::set<std::string>& namespaces, Converter& converter) {
  std::vector<std::string> unread;
  for (const OtherKind& kind : other_kinds()) {
    // In a cluster, labels show HNC's hierarchy.
    if (kind.convert == nullptr || kind.kind == "AppliedClusterResourceQuota" || !session.serves_group(kind.group))
      continue;
    if (kind.acts_by_resource_quotas && which == OtherKinds::beyond_resource_quotas) continue;
    const auto list_in_each = [&](const OtherKind& namespaced) {
      return !namespaces.empty() && std::all_of(namespaces.begin(), namespaces.end(), [&](const std::string& ns) {
        return list_other_kind(session, namespaced, ns, converter);
      });
    };
    try {
      if (list_other_kind(session, kind, "", converter)) continue;
      // OpenShift shows a namespace's users a copy of each quota that binds it.
      if (kind.kind == "ClusterResourceQuota" &&
          list_in_each(*find_other_kind(kind.group, "AppliedClusterResourceQuota")))
        continue;
      // A HierarchicalResourceQuota may also stand in an ancestor.
      if (kind.namespaced && list_in_each(kind) && kind.kind != "HierarchicalResourceQuota") continue;
      unread.push_back(fmt::format("You may not list {} across the cluster, so {}'s quotas may be missing.",
                                   kind.plural, kind.tool));
    } catch (const ApiError& error) {
      unread.push_back(fmt::format("{}'s {} cannot be read: {}", kind.tool, kind.plural, error.what()));
    }
  }
  return unread;
}

}  // namespace allot
