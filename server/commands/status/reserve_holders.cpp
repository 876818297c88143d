#include "server/commands/status/reserve_holders.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace allot {
namespace {

// A rollout that goes on makes a new pod more often than this.
constexpr std::chrono::minutes longest_passing_use{10};

// A workload with more pods than it wants.
struct SurgingWorkload {
  std::shared_ptr<const Workload> workload;
  std::ptrdiff_t wanted = 0;
  std::vector<const Object*> pods;
};

// Its own, and those of its ReplicaSets. The runs of a CronJob do not replace each other.
std::vector<const Object*> replaceable_pods(const Owners& owners, const Workload& workload) {
  std::vector<const Object*> pods;
  const auto add_own = [&](const Object& owner) {
    for (const Object* child : owners.children(owner))
      if (as<Pod>(child) != nullptr) pods.push_back(child);
  };
  add_own(workload);
  for (const Object* child : owners.children(workload))
    if (const auto* set = as<Workload>(child); set != nullptr && set->type == Workload::Type::replica_set)
      add_own(*set);
  return pods;
}

std::vector<SurgingWorkload> find_surging(const Judge& judge, const Forecaster& forecaster, const std::string& ns) {
  std::vector<SurgingWorkload> found;
  for (const auto& [workload, forecast] : forecaster.survey(ns)) {
    SurgingWorkload one{workload, forecast.replicas, replaceable_pods(judge.facts.owners, *workload)};
    if (!workload->custom && one.wanted > 0 && std::ssize(one.pods) > one.wanted) found.push_back(std::move(one));
  }
  return found;
}

// What its pods use beyond the largest of them that it wants, under each key whose reserve is in use.
ResourceList use_beyond_wanted(const Account& account, const LevelView& level, const SurgingWorkload& surging) {
  return level.by_key([&](const LineView& line) -> std::optional<Quantity> {
    if (!line.reserve_in_use().is_positive()) return std::nullopt;
    std::vector<Quantity> sizes;
    sizes.reserve(surging.pods.size());
    for (const Object* pod : surging.pods) sizes.push_back(account.measure(*pod)[line.meter]);
    std::sort(sizes.begin(), sizes.end(), std::greater<>());
    const Quantity rest = std::accumulate(sizes.begin() + surging.wanted, sizes.end(), Quantity());
    return rest.is_positive() ? std::optional(rest) : std::nullopt;
  });
}

bool sits_under(const Member& member, const Level& level) {
  for (const Level* at = member.level; at != nullptr; at = at->parent)
    if (at == &level) return true;
  return false;
}

}  // namespace

std::vector<Overview::ReserveHolder> find_reserve_holders(const Judge& judge, const LoadedSource& loaded,
                                                          const Forecaster& forecaster, const Overview& overview) {
  std::vector<Overview::ReserveHolder> holders;
  std::map<std::string, std::vector<SurgingWorkload>> by_namespace;
  for (const Overview::QuotaUsage& usage : overview.quotas) {
    const auto is_in_use = [](const LineView& line) { return line.reserve_in_use().is_positive(); };
    const auto [account, level] = judge.ledger.totals().locate(*usage.quota);
    if (account == nullptr || std::none_of(usage.lines.begin(), usage.lines.end(), is_in_use)) continue;
    for (const auto& [ns, member] : account->members()) {
      if (!sits_under(member, *level) || !loaded.has_all(Pod::resource_name, ns)) continue;
      const auto [known, is_new] = by_namespace.try_emplace(ns);
      if (is_new) known->second = find_surging(judge, forecaster, ns);
      for (const SurgingWorkload& surging : known->second) {
        ResourceList used = use_beyond_wanted(*account, usage, surging);
        if (used.empty()) continue;
        WallTime since;
        for (const Object* pod : surging.pods) since = std::max<WallTime>(since, pod->created);
        holders.push_back({usage.quota, surging.workload, std::ssize(surging.pods) - surging.wanted, std::move(used),
                           since, judge.facts.now - since >= longest_passing_use});
      }
    }
  }
  std::stable_sort(holders.begin(), holders.end(), [](auto& left, auto& right) { return left.since < right.since; });
  return holders;
}

}  // namespace allot
