#include "quota/ledger/groups.h"

#include <algorithm>

#include "admission/kinds/workloads/workload.h"

namespace allot {
namespace {

// No value of a label has a space.
constexpr std::string_view owner_prefix = "owner ";

std::string id_of_owner(const Uid& owner) { return std::string(owner_prefix) + owner.to_string(); }

const Workload* as_job(const Object* object) {
  const auto* workload = as<Workload>(object);
  return workload != nullptr && workload->type == Workload::Type::job ? workload : nullptr;
}

}  // namespace

std::optional<std::string> Groups::id_of(const Object& object, const Charge& charge) {
  const PodCharge* pod = charge.pod();
  if (pod == nullptr || pod->traits.marks->group_size <= 0) return std::nullopt;
  if (const auto label = pod->labels().find(group_label)) return std::string(*label);
  return object.owner ? std::optional(id_of_owner(object.owner)) : std::nullopt;
}

void Groups::follow(const Object* stored, Reservations::OfName held, int sign, WallTime now) {
  const auto group_of = [&](const Object& object, const Charge& charge) -> Group* {
    const auto id = id_of(object, charge);
    return id ? &groups_[*changed_.emplace(object.ns, *id).first] : nullptr;
  };
  for (const Reservation& reservation : held) {
    Group* group = reservation.is_create() ? group_of(*reservation.object, reservation.charge) : nullptr;
    if (group != nullptr && sign > 0)
      group->in_flight.insert({reservation.object->name, {*reservation.charge.pod(), WallTime::max()}});
    if (group != nullptr && sign < 0) group->in_flight.erase(reservation.object->name);
  }

  const auto* pod = as<Pod>(stored);
  if (pod == nullptr || pod->details->marks->group_size <= 0) return;
  const Charge charge(*pod);
  Group* group = group_of(*pod, charge);
  if (group == nullptr) return;
  if (pod->finished && sign > 0) group->ends.insert(pod->ended);
  if (pod->finished && sign < 0) group->ends.erase(group->ends.find(pod->ended));
  // A manifest has no time of creation.
  if (pod->uses_quota() && sign > 0)
    group->stored.insert(
        {pod->name, {*charge.pod(), pod->created == Moment() ? now : WallTime(pod->created), pod->copies}});
  if (sign < 0) group->stored.erase(pod->name);
}

void Groups::follow_job(const Object* before, const Object* after) {
  for (const Workload* job : {as_job(before), as_job(after)}) {
    if (job == nullptr) continue;
    completions_left_.erase(job->uid);
    if (job == after && (job->completions || job->finished))
      completions_left_[job->uid] = job->finished ? 0 : *job->completions - job->succeeded;
    if (Key key{job->ns, id_of_owner(job->uid)}; groups_.contains(key)) changed_.insert(std::move(key));
  }
}

void Groups::restate(WallTime now, const Observer& observer) {
  for (; !expiries_.empty() && expiries_.begin()->first <= now; expiries_.erase(expiries_.begin()))
    changed_.insert(expiries_.begin()->second);
  if (changed_.empty()) return;
  for (const Key& key : std::exchange(changed_, {})) {
    Group& group = groups_.at(key);
    expiries_.erase({group.kept_until, key});
    const Change change{group.lack, lack_of(key, group, {}, now)};
    group.lack = change.after;
    if (change.after.stored.copies > 0) {
      group.kept_until = {};
      for (const auto& [name, pod] : group.stored)
        group.kept_until = std::max(group.kept_until, pod.created + patience);
      expiries_.emplace(group.kept_until, key);
    }
    if (group.stored.empty() && group.in_flight.empty() && group.ends.empty()) groups_.erase(key);
    if (change.before != change.after) observer(key.first, change);
  }
}

std::optional<Groups::Change> Groups::change_by(const Object& object, const Charge& charge, WallTime now) const {
  const auto id = id_of(object, charge);
  if (!id) return std::nullopt;
  static const Group no_pods_yet;
  const Key key{object.ns, *id};
  const Group& group = groups_.contains(key) ? groups_.at(key) : no_pods_yet;
  return Change{group.lack, lack_of(key, group, {{object.name, {*charge.pod(), WallTime::max(), charge.copies}}}, now)};
}

// Of the pods with one name, only one counts.
Groups::Lack Groups::lack_of(const Key& key, const Group& group, const LivePods& extra, WallTime now) const {
  if (group.stored.size() >= max_group_size) return {};
  std::vector<const LivePod*> live;
  for (const auto& [name, pod] : extra) live.push_back(&pod);
  for (const auto& [name, pod] : group.stored)
    if (!extra.contains(name)) live.push_back(&pod);
  Lack lack{lacking_pods(key, group, live, now)};
  for (const auto& [name, pod] : group.in_flight)
    if (!extra.contains(name) && !group.stored.contains(name)) live.push_back(&pod);
  lack.all = lacking_pods(key, group, live, now);
  return lack;
}

Charge Groups::lacking_pods(const Key& key, const Group& group, const std::vector<const LivePod*>& live,
                            WallTime now) const {
  if (live.empty()) return {};
  std::int64_t size = 0;
  std::int64_t count = 0;
  WallTime oldest = WallTime::max();
  WallTime newest;
  const LivePod* model = live.front();  // One with no node, if there is any, says where the next may go.
  for (const LivePod* pod : live) {
    size = std::max<std::int64_t>(size, pod->charge.traits.marks->group_size);
    count += pod->copies;
    oldest = std::min(oldest, pod->created);
    newest = std::max(newest, pod->created);
    if (!model->charge.traits.node->empty()) model = pod;
  }
  // A pod that ended before the oldest live one was made belongs to an earlier run.
  std::int64_t lacking = size - count;
  for (auto end = group.ends.rbegin(); end != group.ends.rend() && *end > oldest && lacking > 0; ++end) --lacking;
  if (key.second.starts_with(owner_prefix))
    if (const auto* left = find_in(completions_left_, Uid::from(key.second.substr(owner_prefix.size()))))
      lacking = std::min(lacking, *left - count);
  if (lacking <= 0 || newest <= now - patience) return {};

  PodCharge largest = model->charge;
  for (const LivePod* pod : live)
    if (pod->charge.traits.hashed_names == largest.traits.hashed_names) largest.raise_to(pod->charge);
  Charge pods;
  pods.resource = Pod::resource_name;
  pods.copies = static_cast<std::int32_t>(lacking);
  pods.kind = std::move(largest);
  return pods;
}

}  // namespace allot
