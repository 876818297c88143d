#include "server/state_source/load.h"

#include <map>

#include "admission/objects/metadata_faults.h"
#include "server/manifests/objects.h"
#include "server/manifests/paths.h"
#include "server/state_source/catalog.h"
#include "server/system/log.h"

namespace allot {

void load_state(const std::vector<std::string>& paths, Judge& judge, WallTime now) {
  Catalog catalog;
  judge.load(now, [&] { load_state(paths, judge.state, now, catalog); });
}

void load_state(const std::vector<std::string>& paths, State& state, WallTime now, Catalog& catalog) {
  std::map<std::pair<std::string, std::string>, std::vector<std::shared_ptr<Object>>> custom;  // By group and kind.
  bool empty = true;
  read_manifest_paths(paths, [&](const Manifest& manifest) {
    if (is_tool_configuration(manifest)) return;
    for (const RepeatedKey& repeated : manifest.repeated_keys)
      log::warn("{}: {}", place(manifest.file, repeated.line), describe(repeated));
    catalog.learn(manifest);
    auto object = read_manifest_object(manifest, "default", now);
    empty = false;
    if (const auto fault = namespace_fault(*object)) log::warn("{}: {}", place(manifest.file, manifest.line), *fault);
    if (object->resource.empty())
      custom[{std::string(manifest.group()), std::string(manifest.kind)}].push_back(std::move(object));
    else
      state.put(std::move(object));
  });
  if (empty) log::warn("--state holds no objects");
  for (auto& [type, objects] : custom) {
    for (auto& object : objects) {
      catalog.kinds.place(type.first, type.second, *object);
      state.put(std::move(object));
    }
  }
}

std::vector<LimitedResource> load_quota_configuration(const std::string& path) {
  std::vector<LimitedResource> limited;
  if (!path.empty())
    read_document(open_bytes(path), path, [&](const Field& document) { limited = read_quota_configuration(document); });
  return limited;
}

}  // namespace allot
