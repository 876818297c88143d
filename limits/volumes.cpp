#include "limits/volumes.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/uuid/detail/sha1.hpp>

#include "admission/kinds/cluster/node.h"
#include "admission/kinds/storage/csi_driver.h"
#include "admission/kinds/storage/csi_node.h"
#include "admission/kinds/storage/persistent_volume.h"
#include "admission/kinds/storage/storage_class.h"

namespace allot {
namespace {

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

bool counts_in_tree(const State& state, std::string_view driver, std::string_view node) {
  if (driver != portworx_driver) return true;
  const auto* csi_node = state.get<CsiNode>("", node);
  // A kubelet that has migrated the plugin says so, which tells more than an assumed version does.
  const KubeVersion version = state.kube_version();
  return csi_node != nullptr &&
         (csi_node->portworx_migrated || (version.is_known && version.has(Behaviour::portworx_always_migrated)));
}

// The driver under which a claim counts before it has a volume. Empty if it does not count.
std::string driver_of_class(const State& state, std::string_view storage_class, std::string_view node) {
  const auto* found = state.get<StorageClass>("", storage_class);
  if (found == nullptr) return {};
  const std::string_view migrated = migrated_driver(found->provisioner);
  if (migrated.empty()) return found->provisioner;
  return std::string(counts_in_tree(state, migrated, node) ? migrated : "");
}

std::optional<Disk> disk_of(const State& state, const Pod& pod, const PodVolume& volume, std::string_view node) {
  if (volume.disk) return *volume.disk;
  const std::string name = volume.claim_name(pod.name);
  std::optional<std::string> storage_class;
  if (const auto* claim = state.get<Claim>(pod.ns, name)) {
    if (const auto* bound = state.get<PersistentVolume>("", claim->volume_name)) return bound->disk;
    storage_class = claim->storage_class;
  } else if (volume.claim_template) {
    storage_class = class_of_new_claim(state, *volume.claim_template);
  }

  std::string driver = driver_of_class(state, storage_class.value_or(""), node);
  if (driver.empty()) return std::nullopt;
  // The leading zero byte keeps a claim that has no volume yet apart from every real handle.
  return Disk{std::move(driver), fmt::format("{}{}/{}", '\0', pod.ns, name)};
}

}  // namespace

std::optional<std::int64_t> advertised_slots(const State& state, std::string_view node, std::string_view driver) {
  if (const auto* csi_node = state.get<CsiNode>("", node))
    for (const auto& [name, count] : csi_node->limits)
      if (name == driver) return count;
  const auto* found = state.get<Node>("", node);
  const Quantity* allocatable = found != nullptr ? found->volume_limits.find(allocatable_key(driver)) : nullptr;
  if (allocatable == nullptr) return std::nullopt;
  return allocatable->times_fitting(Quantity(1));
}

std::optional<std::int64_t> usable_slots(std::optional<std::int64_t> advertised, const HeldBackSlots& held_back,
                                         std::string_view driver) {
  const std::int64_t* spare = find_in(held_back, driver);
  return advertised && spare != nullptr ? std::max<std::int64_t>(*advertised - *spare, 0) : advertised;
}

bool lacks_required_driver(const State& state, std::string_view node, std::string_view driver) {
  const auto* found = state.get<CsiDriver>("", driver);
  if (found == nullptr || !found->is_required) return false;
  // An object that a server has stored with the field shows that the gate is on.
  if (!found->uid && !state.kube_version().has(Behaviour::drivers_may_require_themselves)) return false;
  const auto* csi_node = state.get<CsiNode>("", node);
  return csi_node == nullptr || (std::count(csi_node->unlimited.begin(), csi_node->unlimited.end(), driver) == 0 &&
                                 std::none_of(csi_node->limits.begin(), csi_node->limits.end(),
                                              [&](auto& one) { return one.first == driver; }));
}

void add_volumes(const State& state, const Pod& pod, std::string_view node, Volumes& volumes) {
  for (const PodVolume& volume : pod.volumes)
    if (auto disk = disk_of(state, pod, volume, node);
        disk && (!disk->in_tree || counts_in_tree(state, disk->driver, node)))
      volumes[disk->driver].insert(std::move(disk->handle));
}

}  // namespace allot
