#include "server/state_source/snapshot_header.h"

#include "admission/known_kinds.h"

namespace allot {
namespace {

void write_sets(JsonWriter& out, std::string_view name, const auto& sets) {
  out.object(name, [&] {
    for (const auto& [key, values] : sets) out.values(key, values);
  });
}

void read_sets(const Field& field, auto& sets) {
  for (const auto& [key, values] : field.members()) {
    const std::vector<std::string> list = values.strings();
    sets[std::string(key)].insert(list.begin(), list.end());
  }
}

}  // namespace

bool is_snapshot_header(const Manifest& manifest) {
  return manifest.group() == "allot.dev" && manifest.kind == "Snapshot";
}

std::string write_snapshot_header(const Judge& judge, const LoadedSource& loaded,
                                  const std::map<std::string, std::string>& custom_kinds, WallTime now) {
  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", "allot.dev/v1alpha1");
    out.member("kind", "Snapshot");
    out.object("metadata", [&] { out.member("name", "snapshot"); });
    out.member("version", 1);
    out.member("takenAt", format_timestamp(now));
    if (const KubeVersion version = judge.state.kube_version(); version.is_known)
      out.member("minorVersion", version.minor);
    out.member("currentNamespace", loaded.current_namespace);
    out.values("namespaces", loaded.wanted);
    out.values("resources", loaded.asked_for);
    if (loaded.counted_resources) out.values("countedResources", *loaded.counted_resources);
    out.object("customKinds", [&] {
      for (const auto& [kind, resource] : custom_kinds) out.member(kind, resource);
    });
    out.object("unavailable", [&] {
      for (const std::string& resource : loaded.asked_for)
        if (!judge.state.is_complete(resource)) out.member(resource, judge.state.coverage(resource).reason);
    });
    write_sets(out, "listedOnlyIn", loaded.listed_only_in);
    write_sets(out, "refusedIn", loaded.refused_in);
    out.member("sharedUsagePartial", loaded.shared_usage_partial);
    out.values("gaps", loaded.gaps);
    if (!loaded.not_judged.empty()) out.values("notJudged", loaded.not_judged);
  });
}

void read_snapshot_header(const Field& header, Judge& judge, LoadedSource& loaded) {
  if (header["version"].integer() != 1) header["version"].fail("is not a format that this release reads");
  if (loaded.from == LoadedSource::From::snapshot) header["kind"].fail("is a second snapshot, and --state takes one");
  loaded.from = LoadedSource::From::snapshot;
  loaded.taken = read_timestamp(header["takenAt"]).value_or(WallTime());
  if (const auto minor = header["minorVersion"].integer32()) judge.ledger.set_minor_version(*minor);
  loaded.current_namespace = header["currentNamespace"].required_text();
  for (std::string& ns : header["namespaces"].strings()) loaded.wanted.insert(std::move(ns));
  for (std::string& resource : header["resources"].strings()) loaded.asked_for.insert(std::move(resource));
  if (const Field counted = header["countedResources"]) loaded.counted_resources = counted.strings();
  for (const auto& [kind, resource] : header["customKinds"].members())
    loaded.kinds.learn(group_of(kind), plural_of(kind), {resource.string()});
  if (header["unavailable"].members().size() > 1024) header["unavailable"].fail("has more than 1024 entries");
  for (const auto& [resource, reason] : header["unavailable"].members())
    judge.state.set_coverage(resource, {Coverage::Level::unavailable, reason.string()});
  read_sets(header["listedOnlyIn"], loaded.listed_only_in);
  read_sets(header["refusedIn"], loaded.refused_in);
  loaded.shared_usage_partial = header["sharedUsagePartial"].boolean().value_or(false);
  loaded.gaps = header["gaps"].strings();
  loaded.not_judged = header["notJudged"].strings();
}

}  // namespace allot
