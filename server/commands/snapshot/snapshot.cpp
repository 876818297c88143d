#include "server/commands/snapshot/snapshot.h"

#include <cstring>
#include <fstream>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"
#include "quota/usage/record.h"
#include "server/commands/snapshot/redaction.h"
#include "server/state_source/shipped.h"
#include "server/state_source/snapshot_header.h"
#include "server/system/clock.h"
#include "server/system/log.h"
#include "server/system/terminal.h"

namespace allot {

int run_snapshot(const SnapshotOptions& options) {
  const WallTime now = wall_now();
  Judge judge(with_shipped_kinds());
  Redaction redaction;
  for (const ObjectPtr& injector : shipped_injectors()) redaction.allow_annotations_of(*injector);
  std::map<Finding::Subject, std::string> items;
  std::map<std::string, std::string> custom_kinds;

  SourceScope scope{.all_namespaces = options.all_namespaces,
                    .namespaces = {options.namespaces.begin(), options.namespaces.end()},
                    .further_resources = {options.further_resources.begin(), options.further_resources.end()}};
  scope.usage_months = usage_months_kept;
  if (scope.namespaces.empty()) scope.namespaces.insert("");
  // Injectors are read before any object whose annotations they bear on.
  scope.on_object = [&](const StoredManifest& stored) {
    const Object& object = stored.object;
    redaction.allow_annotations_of(object);
    items[Finding::Subject::of(object)] = redaction.redact(stored, judge.describe(object.resource).get());
    if (!built_in_kind(group_of(object.resource), stored.kind))
      custom_kinds[qualified_resource(stored.kind, group_of(object.resource))] = object.resource;
  };
  Source source = options.source;
  source.live = true;
  const LoadedSource loaded = load_source(source, scope, judge, now);
  for (const std::string& gap : say_gaps(judge.state, loaded, now)) log::warn("{}", gap);
  for (const std::string& ns : loaded.wanted)
    if (judge.state.is_complete(Namespace::resource_name) && judge.state.get<Namespace>("", ns) == nullptr)
      throw BadInput("namespace " + in_quotes(ns) + " does not exist");

  // One item a line, for diff.
  std::string text = R"({"apiVersion":"v1","kind":"List","items":[)" +
                     ("\n" + write_snapshot_header(judge, loaded, custom_kinds, now));
  for (const auto& [name, json] : items) text.append(",\n").append(json);
  text += "\n]}\n";
  if (options.file.empty() || options.file == "-") return print_report(text), 0;
  std::ofstream file(options.file);
  if (!(file << text << std::flush))
    throw BadInput(printable(options.file) + ": cannot write: " + std::strerror(errno));
  return 0;
}

}  // namespace allot
