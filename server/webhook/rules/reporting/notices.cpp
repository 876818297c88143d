#include "server/webhook/rules/reporting/notices.h"

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

// By the totals of the version that binds, which may still be the last.
void notice_overdraft(const Totals& totals, const Quota& quota, Notes& notes) {
  const Level* level = totals.locate(quota).second;
  if (level == nullptr) return;
  const ResourceList hard = quota.raised(totals.now());
  std::vector<std::string> over;
  for (const Level::Line& line : level->lines)
    if (const Quantity* limit = hard.find(line.key); limit != nullptr && line.used.stored > *limit)
      over.push_back(fmt::format("{}: {} of {}", line.key, line.used.stored.to_string(), limit->to_string()));
  if (over.empty()) return;
  notes.warn("{} was changed and is now over its limit ({}): nothing is evicted, and growth is refused", quota.title(),
             join_some(std::move(over), 20));
}

void notice_relabelled(const State& state, const Node& before, const Node& node, Notes& notes) {
  for (const ObjectPtr& object : state.in(Quota::cluster_resource_name, ""))
    if (const auto* quota = as<Quota>(object); quota != nullptr && pools_of_node(&before, quota->division.pools) !=
                                                                       pools_of_node(&node, quota->division.pools))
      notes.warn("node {} was relabelled, so its pods now count under other pools of {}", node.name, quota->title());
}

}  // namespace

void notice(const Totals& totals, const State& state, const ObjectPtr& old, const ObjectPtr& latest, Notes& notes) {
  if (latest && latest->shed_kib != 0 && (!old || old->shed_kib == 0) &&
      state.allowance().any_shed(latest->ns, Allowance::Part::objects) == latest.get())
    notes.warn("the objects of namespace {} are too large to keep whole, so {} {} is not forecast", latest->ns,
               latest->resource, latest->name);
  if (!old) return;
  if (const auto* quota = as<Quota>(latest)) {
    const auto* before = as<Quota>(old);
    if (before == nullptr || before->hard != quota->hard) notice_overdraft(totals, *quota, notes);
  } else if (const auto* pod = as<Pod>(latest)) {
    // Only the timer changes a pod without changing its version.
    if (pod->past_grace && pod->resource_version == old->resource_version && !totals.memberships(pod->ns).empty())
      notes.info("pod {}/{} is still terminating after its grace period, so its requests no longer count", pod->ns,
                 pod->name);
  } else if (const auto* node = as<Node>(latest); node != nullptr && as<Node>(old) != nullptr) {
    if (node->labels != as<Node>(old)->labels) notice_relabelled(state, *as<Node>(old), *node, notes);
  } else if (const auto* space = as<Namespace>(old); space != nullptr && !latest) {
    for (const Membership& membership : totals.selecting(space->labels))
      notes.info("namespace {} was deleted, and has left {}", space->name, membership.root().title());
  }
}

}  // namespace allot
