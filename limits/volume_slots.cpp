#include "limits/volume_slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/uuid/detail/sha1.hpp>

#include "admission/objects/cluster_objects.h"

namespace allot {
namespace {

// The node on which `object` holds slots, or nothing.
std::string_view node_of(const ObjectPtr& object) {
  if (const auto* pod = as<Pod>(object))
    return pod->finished || pod->volumes.empty() ? std::string_view() : pod->node_name;
  const auto* attachment = as<VolumeAttachment>(object);
  return attachment != nullptr ? attachment->node_name : std::string_view();
}

// Kubernetes shortens a driver's name with a hash where the key would reach 63 characters.
std::string allocatable_key(std::string_view driver) {
  constexpr std::string_view prefix = Node::volume_limit_prefix;
  if (prefix.size() + driver.size() < 63) return fmt::format("{}{}", prefix, driver);
  boost::uuids::detail::sha1 hash;
  hash.process_bytes(driver.data(), driver.size());
  boost::uuids::detail::sha1::digest_type digest;
  hash.get_digest(digest);
  std::string hex;
  for (const auto word : digest) hex += fmt::format("{:0{}x}", word, 2 * sizeof(word));
  return fmt::format("{}{}{}", prefix, driver.substr(0, 23), hex.substr(0, 16));
}

}  // namespace

VolumeSlots::VolumeSlots(State& state) : state_(state) {
  state.observe([this](const ObjectPtr& old, const ObjectPtr& now) {
    if (const std::string_view node = node_of(old); !node.empty()) {
      const auto users = users_.find(node);
      users->second.erase(old.get());
      if (users->second.empty()) users_.erase(users);
    }
    if (const std::string_view node = node_of(now); !node.empty()) users_[std::string(node)].insert(now.get());
  });
}

std::optional<std::int64_t> VolumeSlots::limit(std::string_view node, std::string_view driver) const {
  if (const auto* csi_node = state_.get<CsiNode>("", node))
    for (const auto& [name, count] : csi_node->limits)
      if (name == driver) return count;
  const auto* found = state_.get<Node>("", node);
  const Quantity* allocatable = found != nullptr ? found->volume_limits.find(allocatable_key(driver)) : nullptr;
  if (allocatable == nullptr) return std::nullopt;
  return allocatable->times_fitting(Quantity(1));
}

bool VolumeSlots::counts_in_tree(std::string_view driver, std::string_view node) const {
  if (driver != portworx_driver) return true;
  const auto* csi_node = state_.get<CsiNode>("", node);
  return csi_node != nullptr && csi_node->portworx_migrated;
}

std::string VolumeSlots::driver_of_class(std::string_view storage_class, std::string_view node) const {
  const auto* found = state_.get<StorageClass>("", storage_class);
  if (found == nullptr) return {};
  const std::string_view migrated = migrated_driver(found->provisioner);
  if (migrated.empty()) return found->provisioner;
  return std::string(counts_in_tree(migrated, node) ? migrated : "");
}

std::optional<Disk> VolumeSlots::disk_of(const Pod& pod, const PodVolume& volume, std::string_view node) const {
  if (volume.disk) return *volume.disk;
  const std::string name = volume.claim_name(pod.name);
  std::optional<std::string> storage_class;
  if (const auto* claim = state_.get<Claim>(pod.ns, name)) {
    if (const auto* bound = state_.get<PersistentVolume>("", claim->volume_name)) return bound->disk;
    storage_class = claim->storage_class;
  } else if (volume.claim_template) {
    storage_class = class_of_new_claim(state_, *volume.claim_template);
  }

  std::string driver = driver_of_class(storage_class.value_or(""), node);
  if (driver.empty()) return std::nullopt;
  // The leading zero byte keeps a claim that has no volume yet apart from every real handle.
  return Disk{std::move(driver), fmt::format("{}{}/{}", '\0', pod.ns, name)};
}

void VolumeSlots::add_volumes(const Pod& pod, std::string_view node, Volumes& volumes) const {
  for (const PodVolume& volume : pod.volumes)
    if (auto disk = disk_of(pod, volume, node); disk && (!disk->in_tree || counts_in_tree(disk->driver, node)))
      volumes[disk->driver].insert(std::move(disk->handle));
}

Volumes VolumeSlots::wanted(const Pod& pod, std::string_view node) const {
  Volumes volumes;
  add_volumes(pod, node, volumes);
  return volumes;
}

Volumes VolumeSlots::in_use(std::string_view node) const {
  Volumes volumes;
  const auto* users = find_in(users_, node);
  if (users == nullptr) return volumes;
  for (const Object* user : *users) {
    if (const auto* pod = as<Pod>(user)) {
      add_volumes(*pod, node, volumes);
    } else if (const auto* attachment = as<VolumeAttachment>(user)) {
      const auto* volume = state_.get<PersistentVolume>("", attachment->volume_name);
      if (volume != nullptr && volume->disk && !volume->disk->in_tree)
        volumes[attachment->attacher].insert(volume->disk->handle);
    }
  }
  return volumes;
}

std::vector<std::string> VolumeSlots::violations(const Pod& pod, std::string_view node) const {
  std::vector<std::string> lines;
  std::optional<Volumes> attached;
  for (const auto& [driver, handles] : wanted(pod, node)) {
    const auto most = limit(node, driver);
    if (!most) continue;
    if (!attached) attached = in_use(node);
    const std::set<std::string>& used = (*attached)[driver];
    const auto added =
        std::count_if(handles.begin(), handles.end(), [&](const auto& one) { return !used.contains(one); });
    if (added == 0 || std::ssize(used) + added <= *most) continue;
    lines.push_back(
        fmt::format("would exceed max volume count: node {} has {} of {} {} volumes, and pod {} needs {} more", node,
                    used.size(), *most, driver, pod.name, added));
  }
  return lines;
}

Verdict VolumeSlots::judge(const Review& review, bool deny_bindings) const {
  if (review.operation != Operation::create) return Verdict::allow();
  if (const auto* pod = as<Pod>(review.object); pod != nullptr && !pod->node_name.empty())
    return Verdict::deny(violations(*pod, pod->node_name));

  const auto* binding = as<Binding>(review.object);
  const Pod* pod = binding != nullptr ? state_.get<Pod>(review.ns, review.name) : nullptr;
  // The API server itself refuses to bind a pod that is missing or bound.
  if (pod == nullptr || !pod->node_name.empty()) return Verdict::allow();
  auto lines = violations(*pod, binding->node_name);
  return deny_bindings ? Verdict::deny(std::move(lines)) : Verdict::warn(std::move(lines));
}

}  // namespace allot
