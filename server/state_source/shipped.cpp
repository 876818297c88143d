#include "server/state_source/shipped.h"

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

}  // namespace allot
