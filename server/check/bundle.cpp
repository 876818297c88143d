#include "server/check/bundle.h"

#include <map>
#include <tuple>

#include "admission/objects/pod.h"
#include "admission/objects/workload.h"
#include "server/manifests/objects.h"
#include "server/manifests/paths.h"

namespace allot {
namespace {

// The API server takes neither a status nor a deletion from whoever applies an object.
Field as_accepted(const Field& object, rapidjson::Document& copy) {
  if (!object["status"] && !object["metadata"]["deletionTimestamp"]) return object;
  copy.CopyFrom(*object.value(), copy.GetAllocator());
  copy.RemoveMember("status");
  if (object["metadata"]["deletionTimestamp"]) copy["metadata"].RemoveMember("deletionTimestamp");
  return Field(copy);
}

Field pod_spec_of(const Field& object, const Workload* workload) {
  return (workload != nullptr ? controller_spec(object, workload->type)["template"] : object)["spec"];
}

}  // namespace

Bundle::Bundle(const std::vector<std::string>& paths, const std::string& ns, WallTime now) {
  read_manifest_paths(paths, [&](const Manifest& manifest) {
    if (!is_tool_configuration(manifest)) add(manifest, ns, now);
  });
}

void Bundle::add(const Manifest& manifest, const std::string& ns, WallTime now) {
  own_.learn(manifest);
  rapidjson::Document copy;
  Manifest accepted = manifest;
  // A Node's status is where it states its volume limits.
  if (manifest.kind != "Node") accepted.object = as_accepted(manifest.object, copy);
  const Field metadata = accepted.object["metadata"];

  Entry entry{.file = std::string(manifest.file),
              .line = manifest.line,
              .group = std::string(manifest.group()),
              .kind = std::string(manifest.kind),
              .shown_name = metadata[metadata["name"].text().empty() ? "generateName" : "name"].string(),
              .object = read_manifest_object(accepted, ns.empty() ? "default" : ns, now),
              .repeated_keys = {manifest.repeated_keys.begin(), manifest.repeated_keys.end()}};
  entry.in_current_namespace = ns.empty() && !entry.object->ns.empty() && metadata["namespace"].text().empty();
  const auto* workload = as<Workload>(entry.object.get());
  if (as<Pod>(entry.object.get()) != nullptr) {
    entry.pod_spec = std::make_unique<PodSpec>(read_pod_spec(accepted.object["spec"]));
    apply_api_defaults(*entry.pod_spec);
  }
  if (entry.pod_spec || workload != nullptr)
    entry.runtime_class = pod_spec_of(accepted.object, workload)["runtimeClassName"].text();
  if (const auto controller = find_controller(metadata))
    entry.controller = {(*controller)["kind"].string(), (*controller)["name"].string()};
  entries_.push_back(std::move(entry));
}

void Bundle::settle(const std::string& current_namespace, Catalog& catalog) {
  catalog.replace_with(own_);
  for (Entry& entry : entries_) {
    if (entry.in_current_namespace) entry.object->ns = current_namespace;
    if (entry.object->resource.empty()) catalog.kinds.place(entry.group, entry.kind, *entry.object);
  }
  link_entries();
}

void Bundle::link_entries() {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, Entry*> by_resource;
  std::map<Key, const Entry*> workloads;  // By kind.
  for (Entry& entry : entries_) {
    const Object& object = *entry.object;
    Entry*& latest = by_resource[{object.resource, object.ns, object.name}];
    if (latest != nullptr) latest->replaced_by = &entry;
    latest = &entry;
    if (as<Workload>(&object) != nullptr) workloads[{entry.kind, object.ns, object.name}] = &entry;
  }

  const auto find = [&](std::string_view kind, const Entry& near, std::string_view name) -> const Entry* {
    const auto found = workloads.find({kind, near.object->ns, name});
    return found == workloads.end() ? nullptr : found->second;
  };
  for (Entry& entry : entries_) {
    if (!entry.pod_spec) continue;
    const auto& [kind, name] = entry.controller;
    const Entry* owner = find(kind, entry, name);
    // A ReplicaSet or a Job that the bundle leaves out has its own controller's name, and a suffix.
    if (owner == nullptr && (kind == "ReplicaSet" || kind == "Job"))
      owner = find(kind == "Job" ? "CronJob" : "Deployment", entry, std::string_view(name).substr(0, name.rfind('-')));
    else if (owner != nullptr && as<Workload>(owner->object.get())->controlled)
      owner = find(owner->controller.kind, entry, owner->controller.name);
    entry.made_by_workload = owner != nullptr;
  }
}

}  // namespace allot
