#include "limits/volume_slots.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/kinds/cluster/node.h"
#include "admission/kinds/pods/binding.h"
#include "admission/kinds/storage/csi_node.h"
#include "admission/kinds/storage/persistent_volume.h"
#include "admission/kinds/storage/volume_attachment.h"

namespace allot {
namespace {

// The node on which `object` holds slots, or nothing.
std::string_view node_of(const ObjectPtr& object) {
  if (const auto* pod = as<Pod>(object))
    return pod->finished || pod->volumes.empty() ? std::string_view() : *pod->node_name;
  const auto* attachment = as<VolumeAttachment>(object);
  return attachment != nullptr ? attachment->node_name : std::string_view();
}

std::size_t volumes_of(const Object& user) {
  const auto* pod = as<Pod>(&user);
  return pod != nullptr ? pod->volumes.size() : 1;
}

}  // namespace

VolumeSlots::VolumeSlots(State& state, const HeldBackSlots& held_back) : state_(state), held_back_(held_back) {
  state.observe([this](const ObjectPtr& old, const ObjectPtr& now) {
    follow_users(old, now);
    if ((now ? now : old)->ns.empty()) follow_limits(old, now);
  });
}

void VolumeSlots::follow_users(const ObjectPtr& old, const ObjectPtr& now) {
  if (const std::string_view node = node_of(old); !node.empty()) {
    const auto users = users_.find(node);
    users->second.objects.erase(old.get());
    users->second.volumes -= volumes_of(*old);
    if (users->second.objects.empty()) users_.erase(users);
  }
  if (const std::string_view node = node_of(now); !node.empty()) {
    Users& users = users_[std::string(node)];
    users.objects.insert(now.get());
    users.volumes += volumes_of(*now);
  }
}

void VolumeSlots::follow_limits(const ObjectPtr& old, const ObjectPtr& now) {
  const auto* before = as<CsiNode>(old);
  const auto* after = as<CsiNode>(now);
  if (before == nullptr && after == nullptr && (as<Node>(old) == nullptr || now)) return;
  const std::string& node = (now ? now : old)->name;
  auto& last = last_limits_[node];
  if (before != nullptr)
    for (const auto& [driver, count] : before->limits) last[driver] = count;
  if (after != nullptr) {
    for (const auto& limit : after->limits) last.erase(limit.first);
    for (const std::string& driver : after->unlimited) last.erase(driver);
  }
  if (last.empty() || (!now && state_.get<Node>("", node) == nullptr)) last_limits_.erase(node);
}

std::optional<std::int64_t> VolumeSlots::limit(std::string_view node, std::string_view driver) const {
  const auto* last = find_in(last_limits_, node);
  const std::int64_t* remembered = last != nullptr ? find_in(*last, driver) : nullptr;
  return usable_slots(remembered != nullptr ? *remembered : advertised_slots(state_, node, driver), held_back_, driver);
}

Volumes VolumeSlots::in_use(std::string_view node) const {
  Volumes volumes;
  const auto* users = find_in(users_, node);
  if (users == nullptr) return volumes;
  std::size_t seen = 0;
  for (const Object* user : users->objects) {
    if ((seen += volumes_of(*user)) > max_volumes) break;
    if (const auto* pod = as<Pod>(user)) {
      add_volumes(state_, *pod, node, volumes);
    } else if (const auto* attachment = as<VolumeAttachment>(user)) {
      const auto* volume = state_.get<PersistentVolume>("", attachment->volume_name);
      if (volume != nullptr && volume->disk && !volume->disk->in_tree)
        volumes[attachment->attacher].insert(volume->disk->handle);
    }
  }
  return volumes;
}

std::vector<VolumeSlots::Usage> VolumeSlots::usage(std::string_view node) const {
  Volumes volumes = in_use(node);
  if (const auto* csi_node = state_.get<CsiNode>("", node))
    for (const auto& stated : csi_node->limits) volumes.try_emplace(stated.first);
  std::vector<Usage> all;
  for (const auto& [driver, handles] : volumes)
    if (const auto most = limit(node, driver)) all.push_back({driver, std::ssize(handles), *most});
  return all;
}

std::vector<std::string> VolumeSlots::violations(const Pod& pod, std::string_view node, const Volumes& wanted,
                                                 Volumes& used) const {
  std::vector<std::string> lines;
  for (const auto& [driver, handles] : wanted) {
    const std::int64_t most = *limit(node, driver);
    const std::set<std::string>& attached = used[driver];
    const auto added =
        std::count_if(handles.begin(), handles.end(), [&](const auto& one) { return !attached.contains(one); });
    if (added == 0 || std::ssize(attached) + added <= most) continue;
    lines.push_back(
        fmt::format("would exceed max volume count: node {} has {} of {} {} volumes, and pod {} needs {} more", node,
                    attached.size(), most, driver, pod.name, added));
  }
  return lines;
}

std::string_view VolumeSlots::node_asked(const Review& review) {
  if (review.operation != Operation::create) return {};
  const auto* binding = as<Binding>(review.object);
  if (binding != nullptr) return binding->node_name;
  return review.pod_spec ? node_of(review.object) : std::string_view();
}

std::size_t VolumeSlots::volumes_to_judge(const Review& review) const {
  const std::string_view node = node_asked(review);
  if (node.empty()) return 0;
  const Pod* pod = review.pod_spec ? as<Pod>(review.object) : state_.get<Pod>(review.ns, review.name);
  return pod != nullptr ? std::min(pod->volumes.size(), max_volumes) : 0;
}

Verdict VolumeSlots::judge(const Review& review, std::span<const Pod* const> pending, bool deny_bindings) const {
  const std::string_view node = node_asked(review);
  if (node.empty()) return Verdict::allow();
  const bool binds = !review.pod_spec;
  const Pod* pod = binds ? state_.get<Pod>(review.ns, review.name) : as<Pod>(review.object);
  // The API server itself refuses to bind a pod that is missing or bound.
  if (pod == nullptr || pod->volumes.empty() || (binds && !pod->node_name->empty())) return Verdict::allow();
  const auto object = [&](std::vector<std::string> lines) {
    Findings found = findings(Rule::volume_limit, std::move(lines));
    return !binds || deny_bindings ? Verdict::deny(std::move(found)) : Verdict::warn(std::move(found));
  };
  if (pod->volumes.size() > max_volumes)
    return object({fmt::format("pod {} has more than the limit of {} claims and disks", pod->name, max_volumes)});

  Volumes wanted;
  add_volumes(state_, *pod, node, wanted);
  std::erase_if(wanted, [&](const auto& driver) { return !limit(node, driver.first); });
  if (wanted.empty()) return Verdict::allow();
  Volumes used = in_use(node);
  if (auto lines = violations(*pod, node, wanted, used); !lines.empty()) return object(std::move(lines));

  Verdict verdict;
  if (const auto* users = find_in(users_, node); users != nullptr && users->volumes > max_volumes)
    verdict.warnings.push_back(
        {Rule::not_judged,
         fmt::format("the pods of node {} have over {} volumes, and allot counted only that many", node, max_volumes)});
  if (binds) return verdict;
  for (const Pod* other : pending)
    if (other->ns != pod->ns || other->name != pod->name) add_volumes(state_, *other, node, used);
  if (const auto lines = violations(*pod, node, wanted, used); !lines.empty())
    return Verdict::retry("until other writes settle, this " + lines.front(), Verdict::Action::wait);
  verdict.must_reserve = true;
  return verdict;
}

}  // namespace allot
