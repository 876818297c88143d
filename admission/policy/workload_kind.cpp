#include "admission/policy/workload_kind.h"

#include <limits>

#include "admission/base/shared.h"
#include "admission/base/text.h"
#include "admission/values/resource_name.h"
#include "admission/values/strict_fields.h"

namespace allot {
namespace {

using Path = WorkloadKind::Path;

constexpr std::size_t max_path_bytes = 512;
constexpr std::size_t max_claims_per_pod = 64;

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

PodGroup read_group(const Field& object, const WorkloadKind::PodSet& set, Revision& revision) {
  std::int64_t count = 1;
  for (const WorkloadKind::Factor& factor : set.count)
    count = std::min<std::int64_t>(count * read_count(follow(object, factor.path)).value_or(factor.otherwise),
                                   std::numeric_limits<std::int32_t>::max());
  const Field source = follow(object, set.resources.empty() ? set.pod_template : set.resources);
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
  return {static_cast<std::int32_t>(count), std::make_shared<const PodTemplate>(std::move(pods))};
}

}  // namespace

void read_body(const Field& object, const ReadOptions& /*options*/, WorkloadKind& kind) {
  const Field spec = object["spec"];
  require_only(spec, {"group", "kind", "resource", "rollout", "podNamePrefix", "podSets"});
  const std::string_view group = spec["group"].required_text();
  const std::string_view plural = spec["resource"].required_text();
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789-.";
  if (group.find('.') == group.npos || group.find_first_not_of(plain) != group.npos || group.size() > max_name_bytes)
    spec["group"].fail(in_quotes(group) + " is not the group of a custom kind (write it like example.com)");
  if (plural.find_first_not_of(plain.substr(0, plain.size() - 1)) != plural.npos || plural.size() > max_name_bytes)
    spec["resource"].fail(in_quotes(plural) + " is not a plural in lower case, without its group");
  kind.kind = printable(spec["kind"].required_text(), 63);
  kind.described = qualified_resource(plural, group);

  const std::string_view rollout = spec["rollout"].text();
  kind.rolls = rollout == "OneAtATime";
  if (!kind.rolls && !rollout.empty() && rollout != "None")
    spec["rollout"].fail(in_quotes(rollout) + " is not a rollout (use None or OneAtATime)");
  read_prefix(spec["podNamePrefix"], kind);
  for (const Field entry : at_most(8, spec["podSets"])) kind.pod_sets.push_back(read_pod_set(entry));
  if (kind.pod_sets.empty()) spec["podSets"].fail("is required");
}

void read_described(const Field& object, const WorkloadKind& kind, Workload& workload) {
  workload.type = Workload::Type::custom;
  auto custom = std::make_shared<CustomWorkload>(kind.kind);
  workload.custom = custom;
  try {
    std::vector<PodGroup> groups;
    for (const WorkloadKind::PodSet& set : kind.pod_sets) groups.push_back(read_group(object, set, workload.revision));
    for (const auto& [text, path] : kind.pod_name_prefix)
      custom->pod_name_prefix += text + (path.empty() ? "" : follow(object, path).string().substr(0, max_name_bytes));
    workload.replicas = groups.front().count;
    workload.pod_template = groups.front().pods;
    custom->more_groups.assign(groups.begin() + 1, groups.end());
    if (kind.rolls) workload.strategy = {.type = Strategy::Type::rolling, .max_unavailable = {1}};
  } catch (const BadInput& fault) {
    workload.unknown_values.push_back(
        fmt::format("it is not forecast, since it is not as WorkloadKind {} says: {}", kind.name, fault.what()));
  }
}

}  // namespace allot
