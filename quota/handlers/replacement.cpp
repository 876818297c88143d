#include "quota/handlers/replacement.h"

#include <algorithm>
#include <array>

#include "admission/kinds/workloads/workload.h"

namespace allot {
namespace {

bool is_workload_controller(std::string_view user) {
  constexpr std::string_view prefix = "system:serviceaccount:kube-system:";
  constexpr std::array<std::string_view, 5> controllers{"replicaset-controller", "replication-controller",
                                                        "statefulset-controller", "daemon-set-controller",
                                                        "job-controller"};
  return user == "system:kube-controller-manager" ||
         (user.starts_with(prefix) &&
          std::find(controllers.begin(), controllers.end(), user.substr(prefix.size())) != controllers.end());
}

void for_each_starting_with(const ObjectStore& objects, std::string_view prefix, auto visit) {
  for (auto at = objects.lower_bound(prefix); at != objects.end() && (*at)->name.starts_with(prefix); ++at) visit(**at);
}

const Workload* find_owner(const State& state, const Object& object, Workload::Type type, std::string_view name) {
  const auto* found = as<Workload>(state.find(Workload::resource_of(type), object.ns, name));
  return found != nullptr && object.owner && found->uid == object.owner ? found : nullptr;
}

const Workload* find_workload(const State& state, const Review& review) {
  using Type = Workload::Type;
  const std::string_view name = std::string_view(review.workload).substr(review.workload.find('/') + 1);
  for (const Type type : {Type::stateful_set, Type::daemon_set, Type::job, Type::replication_controller})
    if (const Workload* owner = find_owner(state, *review.object, type, name)) return owner;
  const Workload* set = find_owner(state, *review.object, Type::replica_set, name);
  if (set == nullptr) return nullptr;
  // A ReplicaSet has the name of its Deployment and a hash.
  for (const Type type : {Type::deployment, Type::rollout})
    if (const Workload* owner = find_owner(state, *set, type, name.substr(0, name.rfind('-')))) return owner;
  return set;
}

std::int32_t pods_wanted_by(const Workload& workload) {
  if (workload.type == Workload::Type::daemon_set) return workload.desired_daemons;
  const std::int32_t replicas = workload.replicas.value_or(1);
  return workload.completions ? std::min(replicas, *workload.completions - workload.succeeded) : replicas;
}

}  // namespace

std::optional<FullWorkload> find_full_workload(const Books& books, const Review& review) {
  if (!review.pod_spec || review.operation != Operation::create || !is_workload_controller(review.user))
    return std::nullopt;
  const Workload* workload = find_workload(books.state, review);
  if (workload == nullptr || pods_wanted_by(*workload) <= 0) return std::nullopt;

  // A controller starts its pods' names with that of its workload, which the API server may cut to this length. A pod
  // that was adopted under another name is missed, and so only makes the answer stricter.
  constexpr std::size_t shortest_cut = 48;
  const std::string_view prefix = std::string_view(workload->name).substr(0, shortest_cut);
  std::set<Uid> owners{workload->uid};
  for_each_starting_with(books.state.in(Workload::resource_of(Workload::Type::replica_set), review.ns), prefix,
                         [&](const Object& set) {
                           if (set.owner == workload->uid) owners.insert(set.uid);
                         });

  FullWorkload full{static_cast<std::size_t>(pods_wanted_by(*workload))};
  const ObjectStore& stored = books.state.in(Pod::resource_name, review.ns);
  for_each_starting_with(stored, prefix, [&](const Object& object) {
    const auto* pod = as<Pod>(&object);
    if (pod != nullptr && pod->uses_quota() && pod->name != review.name && owners.contains(pod->owner))
      full.pods.emplace_back(*pod);
  });
  std::string_view last_name;
  books.reservations.for_each_named(review.ns, Pod::resource_name, prefix, [&](const Reservation& one) {
    const Object& pod = *one.object;
    if (std::exchange(last_name, pod.name) != pod.name && pod.name != review.name && owners.contains(pod.owner) &&
        stored.find(pod.name) == nullptr)
      full.pods.push_back(one.charge);
  });
  return full.pods.size() >= full.wanted ? std::optional(std::move(full)) : std::nullopt;
}

Amounts replaced_amounts(const Account& account, const FullWorkload& workload) {
  std::vector<std::map<Quantity, std::size_t, std::greater<>>> counts(account.metering().meters().size());
  for (const Charge& pod : workload.pods) {
    const Amounts amounts = account.measure(pod);
    for (std::size_t meter = 0; meter < amounts.size(); ++meter) ++counts[meter][amounts[meter]];
  }
  Amounts replaced;
  for (const auto& by_size : counts) {
    auto size = by_size.begin();
    for (std::size_t larger = size->second; larger < workload.wanted; larger += size->second) ++size;
    replaced.push_back(size->first);
  }
  return replaced;
}

}  // namespace allot
