#include "admission/policy/workload_kind.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "admission/base/shared.h"
#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/script/limits.h"
#include "admission/script/script.h"
#include "admission/values/resource_name.h"
#include "admission/values/strict_fields.h"

namespace allot {
namespace {

using Path = WorkloadKind::Path;

constexpr std::size_t max_path_bytes = 512;
constexpr std::size_t max_claims_per_pod = 64;
constexpr std::size_t max_script_fields = 64;
constexpr std::size_t max_read_kinds = 8;

Path parse_path(std::string_view text, const Field& field) {
  const auto refuse = [&] {
    field.fail(in_quotes(field.text()) + " is not a path (write it like spec.template or metadata.labels[a.io/b])");
  };
  if (text.empty() || text.size() > max_path_bytes || text.ends_with('.')) refuse();
  Path path;
  while (!text.empty()) {
    const bool bracketed = text.starts_with('[');
    const std::size_t end = bracketed ? text.find(']') : std::min(text.find_first_of(".["), text.size());
    if (end == text.npos || end == (bracketed ? 1 : 0)) refuse();
    path.emplace_back(bracketed ? text.substr(1, end - 1) : text.substr(0, end));
    if (!bracketed && path.back().find_first_of(" ]*$") != std::string::npos) refuse();
    text.remove_prefix(bracketed ? end + 1 : end);
    if (text.starts_with('.')) text.remove_prefix(1);
  }
  return path;
}

Path read_path(const Field& field, std::string_view otherwise = "") {
  if (!field) return otherwise.empty() ? Path() : parse_path(otherwise, field);
  return parse_path(field.text(), field);
}

WorkloadKind::PodSet read_pod_set(const Field& entry) {
  require_only(entry, {"name", "count", "template", "resources", "claims"});
  WorkloadKind::PodSet set{entry["name"] ? printable(entry["name"].text(), 63) : "main",
                           {},
                           read_path(entry["template"]),
                           read_path(entry["resources"])};
  if (set.pod_template.empty() == set.resources.empty())
    entry["template"].fail("or else resources must be set, and not both");
  for (const Field factor : at_most(4, entry["count"])) {
    require_only(factor, {"path", "default"});
    set.count.push_back(
        {parse_path(factor["path"].required_text(), factor["path"]), read_count(factor["default"]).value_or(1)});
  }
  for (const Field claim : at_most(8, entry["claims"])) {
    require_only(claim, {"path", "size", "storageClass"});
    set.claims.push_back({parse_path(claim["path"].required_text(), claim["path"]),
                          read_path(claim["size"], "spec.resources.requests.storage"),
                          read_path(claim["storageClass"], "spec.storageClassName")});
  }
  return set;
}

void read_prefix(const Field& field, WorkloadKind& kind) {
  if (field.text().size() > max_path_bytes) field.fail("is too long");
  for (std::string_view text = field.text(); !text.empty();) {
    const std::size_t open = std::min(text.find('{'), text.size());
    const std::size_t close = open == text.size() ? open : text.find('}', open);
    if (close == text.npos) field.fail("has a { that no } closes");
    kind.pod_name_prefix.emplace_back(
        text.substr(0, open), open == close ? Path() : parse_path(text.substr(open + 1, close - open - 1), field));
    text.remove_prefix(std::min(close + 1, text.size()));
  }
}

Field follow(Field field, const Path& path) {
  for (const std::string& step : path) field = field[step];
  return field;
}

void add_claim(const Field& entry, const WorkloadKind::ClaimPaths& paths, PodTemplate& pods) {
  const Field size = follow(entry, paths.size);
  if (!size) return;
  if (pods.claims.size() == max_claims_per_pod) entry.fail("is one claim too many");
  Claim& claim = pods.claims.emplace_back();
  claim.resource = Claim::resource_name;
  claim.name = paths.path.back() + (pods.claims.size() > 1 ? std::to_string(pods.claims.size()) : "");
  claim.storage = read_quantity(size);
  claim.requests = ResourceList({{"storage", claim.storage}});
  if (const Field name = follow(entry, paths.storage_class))
    claim.storage_class = name.text().substr(0, max_name_bytes + 1);
}

// An annotation or a label can hold a count only as a string.
std::optional<std::int32_t> read_factor(const Field& field) {
  if (!field || !field.value()->IsString()) return read_count(field);
  const std::optional<std::int32_t> count = parse_whole<std::int32_t>(field.text());
  if (!count || *count < 0) field.fail(in_quotes(field.text()) + " is not a count");
  return count;
}

// Nothing for a set that the object leaves out.
std::optional<PodGroup> read_group(const Field& object, const WorkloadKind::PodSet& set, Revision& revision) {
  std::int64_t count = 1;
  for (const WorkloadKind::Factor& factor : set.count)
    count = std::min<std::int64_t>(count * read_factor(follow(object, factor.path)).value_or(factor.otherwise),
                                   std::numeric_limits<std::int32_t>::max());
  const Field source = follow(object, set.resources.empty() ? set.pod_template : set.resources);
  if (count == 0 && !source) return std::nullopt;
  PodTemplate pods = set.resources.empty() ? read_pod_template(source)
                                           : PodTemplate{{.containers = {{set.name, read_resources(source)}}}};
  revision.content = mix_hash(revision.content + 1, read_revision(source).content);
  for (const WorkloadKind::ClaimPaths& paths : set.claims) {
    const Field found = follow(object, paths.path);
    if (!found || !found.value()->IsArray()) {
      add_claim(found, paths, pods);
      continue;
    }
    for (const Field entry : found.items()) add_claim(entry, paths, pods);
  }
  return PodGroup{static_cast<std::int32_t>(count), std::make_shared<const PodTemplate>(std::move(pods))};
}

void read_by_paths(const Field& object, const WorkloadKind& kind, Workload& workload, CustomWorkload& custom) try {
  std::vector<PodGroup> groups;
  for (const WorkloadKind::PodSet& set : kind.pod_sets)
    if (std::optional<PodGroup> group = read_group(object, set, workload.revision)) groups.push_back(std::move(*group));
  if (groups.empty()) groups.push_back({0, std::make_shared<const PodTemplate>()});
  for (const auto& [text, path] : kind.pod_name_prefix)
    custom.pod_name_prefix += text + (path.empty() ? "" : follow(object, path).string().substr(0, max_name_bytes));
  custom.first_group = groups.front();
  custom.more_groups.assign(groups.begin() + 1, groups.end());
  workload.replicas = custom.first_group.count;
  workload.pod_template = custom.first_group.pods;
} catch (const BadInput& fault) {
  custom.failure = fmt::format("it is not as WorkloadKind {} says: {}", kind.name, fault.what());
}

// Of all that a write to the object itself can change.
std::uint64_t hash_without_status(const Field& object) {
  std::uint64_t hash = mix_hash(1, to_json(object["metadata"]["labels"]) + to_json(object["metadata"]["annotations"]));
  for (const auto& [key, value] : object.members())
    if (key != "metadata" && key != "status") hash = mix_hash(hash, to_json(value));
  return hash;
}

// From a WorkloadKind's spec, or from an entry of its `reads`.
void read_kind_names(const Field& spec, WorkloadKind& kind) {
  const std::string_view group = spec["group"].required_text();
  const std::string_view plural = spec["resource"].required_text();
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789-.";
  if (group.find('.') == group.npos || group.find_first_not_of(plain) != group.npos || group.size() > max_name_bytes)
    spec["group"].fail(in_quotes(group) + " is not the group of a custom kind (write it like example.com)");
  if (plural.find_first_not_of(plain.substr(0, plain.size() - 1)) != plural.npos || plural.size() > max_name_bytes)
    spec["resource"].fail(in_quotes(plural) + " is not a plural in lower case, without its group");
  kind.kind = printable(spec["kind"].required_text(), 63);
  kind.described = qualified_resource(plural, group);
}

std::vector<Path> read_field_paths(const Field& list) {
  std::vector<Path> paths;
  for (const Field entry : at_most(max_script_fields, list)) paths.push_back(parse_path(entry.required_text(), entry));
  return paths;
}

std::shared_ptr<const WorkloadKind> read_read_kind(const Field& entry, const WorkloadKind& reader) {
  require_only(entry, {"group", "kind", "resource", "scope", "fields"});
  auto kind = with_only_metadata<WorkloadKind>(reader);
  read_kind_names(entry, *kind);
  const std::string_view scope = entry["scope"].text();
  kind->namespaced = scope != "Cluster";
  if (kind->namespaced && !scope.empty() && scope != "Namespaced")
    entry["scope"].fail(in_quotes(scope) + " is not a scope (use Namespaced or Cluster)");
  kind->script =
      std::make_shared<const KindScript>(KindScript{.owner = reader.name, .fields = read_field_paths(entry["fields"])});
  return kind;
}

void read_script(const Field& spec, WorkloadKind& kind) {
  KindScript script{.owner = kind.name,
                    .text = std::string(spec["script"].required_text()),
                    .fields = read_field_paths(spec["fields"])};
  if (script.text.size() > script_limits::text_bytes)
    spec["script"].fail(fmt::format("is longer than {} KiB", script_limits::text_bytes >> 10));
  if (const std::optional<std::string> fault = syntax_fault(script.text)) spec["script"].fail("is not Lua: " + *fault);
  for (const Field entry : at_most(max_read_kinds, spec["reads"])) {
    const WorkloadKind& read = *kind.read_kinds.emplace_back(read_read_kind(entry, kind));
    const auto has_its_name = [&](const KindScript::Read& other) { return other.kind == read.kind; };
    if (std::any_of(script.reads.begin(), script.reads.end(), has_its_name)) entry["kind"].fail("is given twice");
    script.reads.push_back({read.kind, read.described, read.namespaced, read.script->fields});
  }
  kind.script = std::make_shared<const KindScript>(std::move(script));
}

}  // namespace

void read_body(const Field& object, const ReadOptions& /*options*/, WorkloadKind& kind) {
  const Field spec = object["spec"];
  require_only(spec, {"group", "kind", "resource", "rollout", "podNamePrefix", "podSets", "script", "fields", "reads"});
  read_kind_names(spec, kind);
  const std::string_view rollout = spec["rollout"].text();
  kind.rolls = rollout == "OneAtATime";
  if (!kind.rolls && !rollout.empty() && rollout != "None")
    spec["rollout"].fail(in_quotes(rollout) + " is not a rollout (use None or OneAtATime)");

  if (spec["script"]) {
    for (const std::string_view key : {"podSets", "podNamePrefix"})
      if (spec[key]) spec[key].fail("must not be set beside a script");
    return read_script(spec, kind);
  }
  for (const std::string_view key : {"fields", "reads"})
    if (spec[key]) spec[key].fail("needs a script");
  read_prefix(spec["podNamePrefix"], kind);
  for (const Field entry : at_most(8, spec["podSets"])) kind.pod_sets.push_back(read_pod_set(entry));
  if (kind.pod_sets.empty()) spec["podSets"].fail("is required, unless there is a script");
}

std::shared_ptr<Object> read_described(Object metadata, const Field& object, const WorkloadKind& kind) {
  const auto input = kind.script ? read_script_input(object, metadata, kind.script) : nullptr;
  if (input && kind.script->text.empty()) {
    auto read = with_only_metadata<ReadByScript>(std::move(metadata));
    read->input = input;
    return read;
  }
  auto workload = with_only_metadata<Workload>(std::move(metadata));
  auto custom = std::make_shared<CustomWorkload>(kind.kind);
  workload->type = Workload::Type::custom;
  workload->custom = custom;
  if (kind.rolls) workload->strategy = {.type = Strategy::Type::rolling, .max_unavailable = {1}};
  if (input) {
    custom->input = input;
    custom->input_bytes = 2 * input->json.size();  // Once more for the result, which is kept too.
    // Until the script has run, any change may be one that asks for more.
    workload->revision.content = hash_without_status(object);
  } else {
    read_by_paths(object, kind, *workload, *custom);
  }
  return workload;
}

}  // namespace allot
