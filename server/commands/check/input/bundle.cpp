#include "server/commands/check/input/bundle.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/known_kinds.h"
#include "server/commands/check/input/api_rules.h"
#include "server/commands/check/input/applying.h"
#include "server/commands/check/input/field_names.h"
#include "server/commands/check/input/pointers.h"
#include "server/commands/check/input/templates.h"
#include "server/commands/check/input/uncounted_keys.h"
#include "server/manifests/objects.h"
#include "server/state_source/described.h"
#include "server/state_source/other_tools/converter.h"
#include "server/state_source/shipped.h"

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

void add_remarks(const Manifest& manifest, Entry& entry) {
  if (auto fault = unknown_kind_fault(entry.group, entry.kind)) {
    const Severity severity = may_be_newer_kind(entry.group, entry.kind) ? Severity::warning : Severity::error;
    entry.remarks.push_back(as_remark(severity, {Rule::unknown_kind, std::move(*fault)}));
  }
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
std::set<std::string> find_fixed_classes(const StoredDetails& stored, const std::vector<Entry>& entries) {
  std::set<std::string> names;
  JsonParser parser = parser_for_stored();
  for (const auto& [subject, json] : stored.json)
    if (subject.resource == StorageClass::resource_name &&
        to_json(parser.parse(json)["allowVolumeExpansion"]) != "true")
      names.insert(subject.name);
  for (const Entry& entry : entries)
    if (entry.object->resource == StorageClass::resource_name) names.erase(entry.object->name);
  return names;
}

// Such a key is valid, and counts nothing.
void warn_of_singular_keys(Entry& entry, const Field& manifest, const Plurals& plurals) {
  constexpr std::string_view prefix = "count/";
  for (const auto& [key, amount] : manifest["spec"]["hard"].members()) {
    const std::string* plural = key.starts_with(prefix) ? find_in(plurals, key.substr(prefix.size())) : nullptr;
    if (plural != nullptr)
      entry.warn(Rule::no_effect, fmt::format("{} limits nothing, since it names the kind in the singular. Write {}{}.",
                                              key, prefix, *plural));
  }
}

WhyNotJudged unfilled(std::string_view fault) {
  return {"a variable stands where allot needs a value",
          fmt::format("Pipe it in with its variables filled in ({}).", fault)};
}

}  // namespace

void learn_plural(const Object& object, std::string_view kind, const Field& manifest, Plurals& plurals) {
  const bool is_definition = object.resource == "customresourcedefinitions.apiextensions.k8s.io";
  const std::string& resource = is_definition ? object.name : object.resource;
  const std::string_view group = group_of(resource);
  if (group.empty() || (!is_definition && built_in_kind(group, kind))) return;
  std::string singular =
      qualified_resource(lower_case(is_definition ? manifest["spec"]["names"]["kind"].text() : kind), group);
  if (singular != resource) plurals.emplace(std::move(singular), resource);
}

void Bundle::add(const Manifest& manifest, Text text) {
  if (!is_openshift_template(manifest)) return add_unless_unfilled(manifest, text);
  read_openshift_template(manifest,
                          [&](const Manifest& one) { add_unless_unfilled(one, Text::may_have_placeholders); });
}

void Bundle::add_unless_unfilled(const Manifest& manifest, Text text) {
  const Field metadata = manifest.object["metadata"];
  if (!options_.selector.requirements.empty() && !options_.selector.matches(read_short_entries(metadata["labels"])))
    return;
  try {
    const Field ns = metadata[manifest.kind == "Namespace" ? "name" : "namespace"];
    if (text != Text::final && has_placeholder(ns.text())) ns.fail("is " + in_quotes(ns.text()));
    entries_.push_back(read(manifest, text));
  } catch (const BadInput& fault) {
    if (text == Text::final || !has_placeholder(fault.what())) throw;
    if (takes_no_room(manifest.group(), manifest.kind) && manifest.group() != "allot.dev") return;
    return omissions_.push_back({unfilled(fault.what()), std::string(manifest.file), manifest.line,
                                 std::string(manifest.kind), "", metadata["name"].string()});
  }
  if (manifest.kind == "CustomResourceDefinition" && manifest.group() == "apiextensions.k8s.io") {
    own_kinds_.learn(manifest.object);
    learn_plural(*entries_.back().object, manifest.kind, manifest.object, own_plurals_);
  }
}

Entry Bundle::read(const Manifest& manifest, Text text) const {
  const std::string& ns = options_.ns;
  const bool by_helm = !options_.release.empty();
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
              .hook = Hook(metadata, by_helm),
              .wave = by_helm ? std::nullopt : read_wave(metadata),
              .text = text,
              .ignored = options_.ignored,
              .not_judged = points_elsewhere(manifest)};
  add_remarks(manifest, entry);
  entry.object = read_entry(accepted, entry, ns.empty() ? "default" : ns, now_);
  const Object& object = *entry.object;
  if (!entry.is_refused())
    entry.refuse(Rule::invalid, name_and_label_faults(object, entry.group, entry.kind, accepted.object));
  entry.in_current_namespace = ns.empty() && !object.ns.empty() && metadata["namespace"].text().empty();
  if (as<Pod>(&object) != nullptr) entry.pod = std::make_unique<PodTemplate>(read_pod_template(accepted.object));
  const bool is_merged =
      typeid(object) != typeid(Object) && manifest.kind != "Node" && entry.group != "flowcontrol.apiserver.k8s.io";
  if (entry.pod ? options_.may_be_stored : object.resource.empty() || is_merged) entry.json = to_json(accepted.object);
  if (const auto controller = find_controller(metadata))
    entry.controller = {(*controller)["kind"].string(), (*controller)["name"].string()};
  return entry;
}

bool Bundle::is_accepted(const Entry& entry) const {
  return std::any_of(options_.accepted_kinds.begin(), options_.accepted_kinds.end(), [&](const std::string& given) {
    const std::string name = lower_case(given);
    return name == lower_case(entry.kind) || name == lower_case(qualified_resource(entry.kind, entry.group)) ||
           name == "*." + entry.group;
  });
}

void Bundle::read_custom(Entry& entry, const Field& manifest, const ReadOptions& options) const {
  try {
    entry.object = read_rest(*entry.object, manifest, options);
  } catch (const BadInput& fault) {
    if (entry.text == Text::final) throw BadFile(entry.file, entry.line, fault.what());
    if (has_placeholder(fault.what()))
      entry.not_judged = unfilled(fault.what());
    else
      entry.refuse(Rule::unreadable, {fault.what()});
    return;
  }
  const Object& object = *entry.object;
  if (as<Workload>(&object) != nullptr || entry.is_refused() || entry.not_judged ||
      takes_no_room(entry.group, entry.kind) || find_other_kind(entry.group, entry.kind) != nullptr)
    return;
  const std::string kind = qualified_resource(entry.kind, entry.group);
  entry.not_judged =
      WhyNotJudged{"its kind may make pods or claims, and is not forecast",
                   fmt::format("Describe the kind with a WorkloadKind, or pass --accept-kind {} if it takes no room.",
                               shell_word(kind))};
}

void Bundle::plan_other_tools(bool binds_all, SourceScope& scope) {
  for (Entry& entry : entries_) {
    if (!Converter::reads(entry.group, entry.kind) || entry.json.empty() || entry.is_refused() || entry.not_judged)
      continue;
    const bool is_namespace = entry.group.empty();
    if (!is_namespace && entry.text != Text::final && has_placeholder(entry.json))
      entry.not_judged =
          WhyNotJudged{"another tool's quota has a variable", "Pipe it in with its variables filled in."};
    else if (binds_all)
      scope.planned_for_other_tools.push_back(
          {entry.group, entry.kind, entry.in_current_namespace ? "" : entry.object->ns, entry.json});
    else if (!is_namespace)
      entry.not_judged =
          WhyNotJudged{"another tool's quota is in one of several rendered folders", "Check that folder on its own."};
  }
}

void Bundle::resolve(const SourceScope& scope, const Judge& judge, const LoadedSource& loaded,
                     const StoredDetails& stored) {
  const std::set<std::string> fixed_classes = find_fixed_classes(stored, entries_);
  own_plurals_.insert(stored.plurals.begin(), stored.plurals.end());
  JsonParser parser;
  JsonParser stored_parser(JsonParser::ManagedFields::keep, JsonParser::Extremes::skip);
  for (Entry& entry : entries_) {
    if (entry.in_current_namespace) entry.object->ns = loaded.current_namespace;
    if (entry.json.empty()) continue;
    const Field manifest = parser.parse(std::exchange(entry.json, {}));
    ReadOptions options{.now = now_};
    if (entry.object->resource.empty()) {
      loaded.kinds.place(entry.group, entry.kind, *entry.object);
      options.described_by = place_described(scope, judge, entry.group, entry.kind, *entry.object);
      read_custom(entry, manifest, options);
      if (entry.not_judged && is_accepted(entry)) entry.not_judged.reset();
    }
    if (as<Quota>(entry.object.get()) != nullptr) warn_of_singular_keys(entry, manifest, own_plurals_);

    const Object* old = entry.stored_in(judge.state);
    const std::string* old_json = find_in(stored.json, Finding::Subject::of(*entry.object));
    const bool is_new =
        old == nullptr || old_json == nullptr || old->deleting || (entry.hook && entry.hook.replaces_leftover);
    try {
      if (is_new)
        check_new_object(entry, manifest, judge.state.kube_version());
      else
        apply_over_stored(entry, manifest,
                          {*old, stored_parser.parse(*old_json), !options_.release.empty(), judge.state.kube_version(),
                           fixed_classes},
                          options);
    } catch (const BadInput& fault) {
      if (is_new)
        entry.refuse(Rule::invalid, {fault.what()});
      else
        entry.warn(
            Rule::not_judged,
            std::string("it is taken to replace the stored object, since they cannot be merged: ") + fault.what());
    }
    const auto* quota = as<Quota>(entry.object.get());
    if (quota != nullptr && quota->is_shared() && !entry.ignored.contains(Rule::not_judged))
      entry.refuse(Rule::not_judged, find_uncounted_keys(*quota, judge.state, loaded, options_.counted_resources));
  }
  link_entries(judge.state);
}

void Bundle::link_entries(const State& state) {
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
    const auto& [kind, name] = entry.controller;
    const Entry* owner = find(kind, entry, name);
    const auto* workload = as<Workload>(entry.object.get());
    if (workload != nullptr && workload->controlled && owner == nullptr && entry.stored_in(state) == nullptr)
      entry.not_judged =
          WhyNotJudged{"the workload is forecast only through its controller, which is not among the manifests"};
    if (!entry.pod) continue;
    // A ReplicaSet or a Job that the bundle leaves out has its own controller's name, and a suffix.
    if (owner == nullptr && (kind == "ReplicaSet" || kind == "Job"))
      owner = find(kind == "Job" ? "CronJob" : "Deployment", entry, std::string_view(name).substr(0, name.rfind('-')));
    else if (owner != nullptr && as<Workload>(owner->object.get())->controlled)
      owner = find(owner->controller.kind, entry, owner->controller.name);
    entry.made_by_workload = owner != nullptr;
  }
}

}  // namespace allot
