#include "server/state_source/load.h"

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/metadata_faults.h"
#include "admission/known_kinds.h"
#include "server/manifests/objects.h"
#include "server/manifests/paths.h"
#include "server/state_source/described.h"
#include "server/state_source/snapshot_header.h"
#include "server/system/log.h"

namespace allot {
namespace {

const WorkloadKind* first_description(const SourceScope& scope, const Judge& judge, auto is_it) {
  for (const ObjectPtr& planned : scope.planned)
    if (const auto* kind = as<WorkloadKind>(planned); kind != nullptr && is_it(*kind)) return kind;
  for (const auto& [resource, kind] : judge.descriptions())
    if (is_it(*kind)) return kind.get();
  for (const ObjectPtr& planned : scope.planned)
    if (const auto* kind = as<WorkloadKind>(planned))
      for (const auto& read : kind->read_kinds)
        if (is_it(*read)) return read.get();
  return nullptr;
}

class FileLoader {
 public:
  FileLoader(const SourceScope& scope, Judge& judge, WallTime now) : scope_(scope), judge_(judge), now_(now) {}

  LoadedSource load(const std::vector<std::string>& paths) && {
    const auto visit = [&](const Manifest& manifest) { take(manifest); };
    for (const Skipped& skipped : read_manifest_paths(paths, visit, scope_.excluded))
      log::warn("--state: skipped {} ({})", skipped.path, skipped.why);
    if (empty_) log::warn("--state holds no objects");
    JsonParser parser(JsonParser::ManagedFields::keep, JsonParser::Extremes::skip);
    for (const Custom& custom : custom_) place(custom, parser.parse(custom.json));
    return std::move(loaded_);
  }

 private:
  // Its definition or its description may still come.
  struct Custom {
    std::shared_ptr<Object> object;
    std::string api_version;
    std::string kind;
    std::string json;
  };

  void take(const Manifest& manifest) {
    empty_ = false;
    if (is_snapshot_header(manifest)) return read_snapshot_header(manifest.object, judge_, loaded_);
    for (const RepeatedKey& repeated : manifest.repeated_keys)
      log::warn("{}: {}", allot::place(manifest.file, repeated.line), describe(repeated));
    if (manifest.kind == "CustomResourceDefinition" && manifest.group() == "apiextensions.k8s.io")
      loaded_.kinds.learn(manifest.object);
    auto object = read(manifest);
    if (const auto fault = namespace_fault(*object))
      log::warn("{}: {}", allot::place(manifest.file, manifest.line), *fault);
    if (object->resource == applied_quota_resource) loaded_.applied.push_back(read_applied_quota(manifest.object));
    if (object->resource.empty())
      custom_.push_back(
          {std::move(object), std::string(manifest.api_version), std::string(manifest.kind), to_json(manifest.object)});
    else
      put(std::move(object), manifest.object, manifest.api_version, manifest.kind);
  }

  // What a cluster has stored is not refused.
  std::shared_ptr<Object> read(const Manifest& manifest) const {
    const auto kind = built_in_kind(manifest.group(), manifest.kind);
    if (loaded_.from != LoadedSource::From::snapshot || !kind) return read_manifest_object(manifest, "default", now_);
    return std::const_pointer_cast<Object>(read_stored(kind->resource, manifest.object, now_).object);
  }

  void place(const Custom& custom, const Field& json) {
    const std::string_view group = group_of_version(custom.api_version);
    loaded_.kinds.place(group, custom.kind, *custom.object);
    const WorkloadKind* description = place_described(scope_, judge_, group, custom.kind, *custom.object);
    put(read_rest(*custom.object, json, {.described_by = description}), json, custom.api_version, custom.kind);
  }

  void put(ObjectPtr object, const Field& json, std::string_view api_version, std::string_view kind) {
    if (scope_.on_object) scope_.on_object({*object, json, api_version, kind});
    judge_.state.put(std::move(object));
  }

  const SourceScope& scope_;
  Judge& judge_;
  const WallTime now_;
  LoadedSource loaded_{LoadedSource::From::files};
  std::vector<Custom> custom_;
  bool empty_ = true;
};

}  // namespace

LoadedSource load_files(const std::vector<std::string>& paths, const SourceScope& scope, Judge& judge, WallTime now) {
  return FileLoader(scope, judge, now).load(paths);
}

std::vector<LimitedResource> load_quota_configuration(const std::string& path) {
  std::vector<LimitedResource> limited;
  if (!path.empty())
    read_document(open_bytes(path), path, [&](const Field& document) { limited = read_quota_configuration(document); });
  return limited;
}

const WorkloadKind* find_description(const SourceScope& scope, const Judge& judge, std::string_view resource) {
  return first_description(scope, judge, [&](const WorkloadKind& one) { return one.described == resource; });
}

const WorkloadKind* find_description(const SourceScope& scope, const Judge& judge, std::string_view group,
                                     std::string_view kind) {
  return first_description(
      scope, judge, [&](const WorkloadKind& one) { return one.kind == kind && group_of(one.described) == group; });
}

}  // namespace allot
