#include "server/state_source/shipped.h"

#include <algorithm>

#include "admission/base/text.h"
#include "admission/policy/injector.h"
#include "server/manifests/objects.h"
#include "shipped_files.h"

namespace allot {
namespace {

std::vector<ObjectPtr> shipped(std::string_view resource) {
  std::vector<ObjectPtr> objects;
  read_manifests(bytes_of(shipped_files), "deploy/chart/files", [&](const Manifest& manifest) {
    if (ObjectPtr object = read_manifest_object(manifest, "", {}); object->resource == resource)
      objects.push_back(std::move(object));
  });
  return objects;
}

struct KindsOfGroup {
  std::string group;
  std::vector<std::string> kinds;

  bool has(std::string_view its_group, std::string_view kind) const {
    const bool is_of_group = group.starts_with("*.") ? its_group.ends_with(group.substr(1)) : its_group == group;
    return is_of_group &&
           std::any_of(kinds.begin(), kinds.end(), [&](const std::string& one) { return one == "*" || one == kind; });
  }
};

std::vector<KindsOfGroup> read_kinds_without_room() {
  std::vector<KindsOfGroup> groups;
  for (const std::string& line : split(kinds_without_room, '\n')) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> words = split(line, ' ');
    groups.push_back({words.front(), {words.begin() + 1, words.end()}});
  }
  return groups;
}

}  // namespace

std::vector<std::shared_ptr<const WorkloadKind>> shipped_workload_kinds() {
  std::vector<std::shared_ptr<const WorkloadKind>> kinds;
  for (const ObjectPtr& object : shipped(WorkloadKind::resource_name))
    kinds.emplace_back(object, as<WorkloadKind>(object));
  return kinds;
}

const std::vector<ObjectPtr>& shipped_injectors() {
  static const std::vector<ObjectPtr> injectors = shipped(Injector::resource_name);
  return injectors;
}

bool takes_no_room(std::string_view group, std::string_view kind) {
  static const std::vector<KindsOfGroup> groups = read_kinds_without_room();
  return std::any_of(groups.begin(), groups.end(), [&](const KindsOfGroup& one) { return one.has(group, kind); });
}

}  // namespace allot
