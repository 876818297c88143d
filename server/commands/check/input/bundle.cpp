#include "server/commands/check/input/bundle.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/known_kinds.h"
#include "limits/pod_rules.h"
#include "server/commands/check/input/api_rules.h"
#include "server/commands/check/input/field_names.h"
#include "server/commands/check/input/pod_makers.h"
#include "server/manifests/apply_merge.h"
#include "server/manifests/objects.h"
#include "server/state_source/load.h"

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

void refuse(Entry& entry, Rule rule, std::vector<std::string> faults) {
  for (std::string& fault : faults) entry.remarks.push_back({{rule, std::move(fault)}});
}

void add_remarks(const Manifest& manifest, Entry& entry) {
  if (auto fault = unknown_kind_fault(entry.group, entry.kind)) refuse(entry, Rule::unknown_kind, {std::move(*fault)});
  for (FieldFinding& found : find_unknown_fields(manifest))
    entry.remarks.push_back(
        as_remark(found.is_error ? Severity::error : Severity::warning, {found.rule, found.message}, found.line));

  for (const RepeatedKey& repeated : manifest.repeated_keys)
    entry.warn(Rule::repeated, describe(repeated), repeated.line);

  const Field ignore = manifest.object["metadata"]["annotations"]["allot.dev/ignore"];
  std::string text = ignore.string();
  std::replace(text.begin(), text.end(), ',', ' ');
  std::replace(text.begin(), text.end(), '\n', ' ');
  for (const std::string& id : split(text, ' '))
    if (const auto rule = find_rule(id))
      entry.ignored.insert(*rule);
    else
      entry.warn(Rule::no_effect, "allot.dev/ignore names " + in_quotes(id) + ", which is no rule");
  // Whoever ignores these says that the cluster knows the field or the kind. So the object takes room.
  for (Remark& remark : entry.remarks)
    if (entry.ignored.contains(remark.rule)) remark.severity = Severity::warning;
}

// If a manifest with a misspelt field cannot be read, the misspelling is reported instead.
std::shared_ptr<Object> read_entry(const Manifest& manifest, const Entry& entry, const std::string& ns, WallTime now) {
  try {
    return read_manifest_object(manifest, ns, now);
  } catch (const BadInput&) {
    if (!entry.is_refused()) throw;
  }
  const KindName kind = built_in_kind(entry.group, entry.kind).value_or(KindName{});
  return std::make_shared<Object>(read_bare_object(kind.resource, manifest.object, {.ns = ns, .name = "<unnamed>"}));
}

// The stored StorageClasses whose claims cannot grow, unless the bundle changes them.
std::set<std::string> find_fixed_classes(const StoredJson& stored, const std::vector<Entry>& entries) {
  std::set<std::string> names;
  JsonParser parser = parser_for_stored();
  for (const auto& [subject, json] : stored)
    if (subject.resource == StorageClass::resource_name &&
        to_json(parser.parse(json)["allowVolumeExpansion"]) != "true")
      names.insert(subject.name);
  for (const Entry& entry : entries)
    if (entry.object->resource == StorageClass::resource_name) names.erase(entry.object->name);
  return names;
}

void apply_over(Entry& entry, const Field& manifest, const Object& old, const Field& stored, const ReadOptions& options,
                bool by_helm, const std::set<std::string>& fixed_classes) {
  std::optional<std::string> merged = merge_applied(
      manifest, stored, !built_in_kind(entry.group, entry.kind) || entry.group.find('.') != std::string::npos, by_helm);
  JsonParser parser;
  const std::string whole = carry_over(merged ? parser.parse(*merged) : manifest, stored);
  Object metadata = *entry.object;
  const Field applied = parser.parse(whole);
  entry.object = read_rest(std::move(metadata), applied, options);
  if (auto* workload = dynamic_cast<Workload*>(entry.object.get()); workload != nullptr && merged)
    workload->replicas = workload->replicas.value_or(1);
  if (auto* claim = dynamic_cast<Claim*>(entry.object.get()); claim != nullptr && as<Claim>(&old) != nullptr) {
    if (!claim->storage_class) claim->storage_class = as<Claim>(&old)->storage_class;
    refuse(entry, Rule::immutable,
           claim_change_faults(*claim, *as<Claim>(&old), stored,
                               !fixed_classes.contains(claim->storage_class.value_or(""))));
  }
  if (old.resource == Workload::resource_of(Workload::Type::stateful_set))
    refuse(entry, Rule::immutable, stateful_set_change_faults(applied, stored));
  if (old.resource == Quota::resource_name)
    refuse(entry, Rule::immutable, resource_quota_change_faults(applied, stored));
}

void check_validity(Entry& entry, const Field& manifest) {
  const Object* object = entry.object.get();
  if (const auto* quota = as<Quota>(object); quota != nullptr && !quota->is_shared())
    refuse(entry, Rule::invalid, resource_quota_faults(manifest["spec"]));
  if (const auto* range = as<LimitRange>(object)) refuse(entry, Rule::invalid, limit_range_faults(*range));
  if (const auto* claim = as<Claim>(object); claim != nullptr && !claim->requests.find("storage")->is_positive())
    refuse(entry, Rule::invalid, {"its request for storage must be greater than zero"});
  if (object->resource == Workload::resource_of(Workload::Type::deployment))
    refuse(entry, Rule::invalid, rolling_update_faults(manifest["spec"]["strategy"]["rollingUpdate"]));
  // Only Kubernetes' own kinds have their templates validated when they are written.
  if (const auto* workload = as<Workload>(object); workload != nullptr && workload->pod_template && !workload->custom)
    refuse(entry, Rule::invalid, resource_faults(workload->pod_template->spec));
}

}  // namespace

bool Entry::is_refused() const {
  return std::any_of(remarks.begin(), remarks.end(), [](const Remark& one) { return one.severity == Severity::error; });
}

void Entry::warn(Rule rule, std::string message, std::size_t at_line) {
  remarks.push_back(as_remark(Severity::warning, {rule, std::move(message)}, at_line));
}

Bundle::Bundle(const BundleOptions& options, WallTime now) : now_(now) {
  skipped_ = read_manifest_paths(
      options.paths,
      [&](const Manifest& manifest) {
        if (options.selector.requirements.empty() ||
            options.selector.matches(read_short_entries(manifest.object["metadata"]["labels"])))
          add(manifest, options);
      },
      options.excluded);
}

void Bundle::add(const Manifest& manifest, const BundleOptions& options) {
  const std::string& ns = options.ns;
  if (manifest.kind == "CustomResourceDefinition" && manifest.group() == "apiextensions.k8s.io")
    own_kinds_.learn(manifest.object);
  rapidjson::Document copy;
  Manifest accepted = manifest;
  // A Node's status is where it states its volume limits.
  if (manifest.kind != "Node") accepted.object = as_accepted(manifest.object, copy);
  const Field metadata = accepted.object["metadata"];

  Entry entry{.file = std::string(manifest.file),
              .line = manifest.line,
              .helm_template = std::string(manifest.helm_template),
              .group = std::string(manifest.group()),
              .kind = std::string(manifest.kind),
              .shown_name = metadata[metadata["name"].text().empty() ? "generateName" : "name"].string(),
              .hook = Hook(metadata),
              .ignored = options.ignored};
  add_remarks(manifest, entry);
  entry.object = read_entry(accepted, entry, ns.empty() ? "default" : ns, now_);
  const Object& object = *entry.object;
  entry.in_current_namespace = ns.empty() && !object.ns.empty() && metadata["namespace"].text().empty();
  if (as<Pod>(&object) != nullptr)
    entry.pod = std::make_unique<PodTemplate>(read_pod_template(accepted.object));
  else if (object.resource.empty() || (typeid(object) != typeid(Object) && manifest.kind != "Node" &&
                                       entry.group != "flowcontrol.apiserver.k8s.io"))
    entry.json = to_json(accepted.object);
  if (const auto controller = find_controller(metadata))
    entry.controller = {(*controller)["kind"].string(), (*controller)["name"].string()};
  entries_.push_back(std::move(entry));
}

void Bundle::resolve(const SourceScope& scope, const Judge& judge, LoadedSource& loaded, const StoredJson& stored,
                     bool by_helm) {
  loaded.kinds.replace_with(own_kinds_);
  const std::set<std::string> fixed_classes = find_fixed_classes(stored, entries_);
  JsonParser parser;
  JsonParser stored_parser(JsonParser::ManagedFields::keep, JsonParser::Extremes::skip);
  for (Entry& entry : entries_) {
    if (entry.in_current_namespace) entry.object->ns = loaded.current_namespace;
    if (entry.json.empty()) continue;
    const Field manifest = parser.parse(std::exchange(entry.json, {}));
    ReadOptions options{.now = now_};
    if (entry.object->resource.empty()) {
      loaded.kinds.place(entry.group, entry.kind, *entry.object);
      if (!entry.object->ns.empty()) options.described_by = find_description(scope, judge, entry.group, entry.kind);
      if (options.described_by != nullptr) entry.object->resource = options.described_by->described;
      entry.object = read_rest(*entry.object, manifest, options);
      const auto* workload = as<Workload>(entry.object.get());
      entry.may_make_pods = workload != nullptr
                                ? !workload->pod_template
                                : !entry.object->ns.empty() && may_make_pods(entry.group, entry.kind, manifest["spec"]);
    }
    const Object* old = entry.stored_in(judge.state);
    try {
      if (const std::string* json = find_in(stored, Finding::Subject::of(*entry.object));
          json != nullptr && old != nullptr && !entry.hook)
        apply_over(entry, manifest, *old, stored_parser.parse(*json), options, by_helm, fixed_classes);
    } catch (const BadInput& fault) {
      entry.warn(Rule::not_judged,
                 std::string("it is taken to replace the stored object, since they cannot be merged: ") + fault.what());
    }
    check_validity(entry, manifest);
  }
  link_entries();
}

void Bundle::link_entries() {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, Entry*> by_resource;
  std::map<Key, const Entry*> workloads;  // By kind.
  for (Entry& entry : entries_) {
    const Object& object = *entry.object;
    if (entry.hook) continue;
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
    if (!entry.pod) continue;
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
