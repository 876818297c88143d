#include "server/commands/status/status.h"

#include <thread>

#include "admission/json/parser.h"
#include "server/commands/status/survey.h"
#include "server/manifests/yaml_writer.h"
#include "server/system/clock.h"
#include "server/system/log.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

using Format = StatusOptions::Format;

std::string look(const StatusOptions& options) {
  Judge judge(with_shipped_kinds({.held_back_slots = options.held_back_slots}));
  const bool has_selector = !options.selector.requirements.empty();
  const bool is_everywhere = options.all_namespaces || (has_selector && options.ns.empty());
  Focus focus{.ns_was_typed = !options.ns.empty(),
              .names = options.names,
              .selector = options.selector,
              .most_users = options.format == Format::wide ? 50U : 5U,
              .key = options.key};
  SourceScope scope{.all_namespaces = is_everywhere,
                    .namespaces = {options.ns},
                    .named_quotas = options.names,
                    .with_leases = true,
                    .excluded = options.excluded};
  if (has_selector)
    scope.on_object = [&](const StoredManifest& stored) {
      if (const auto* quota = as<Quota>(&stored.object);
          quota != nullptr && options.selector.matches(read_labels(stored.json["metadata"]["labels"])))
        focus.labelled.insert(quota->ref());
    };
  Source source = options.source;
  source.live = true;
  const LoadedSource loaded = load_source(source, scope, judge, wall_now());
  if (!is_everywhere) focus.ns = options.ns.empty() ? loaded.current_namespace : options.ns;
  const Overview overview = survey(judge, loaded, focus);
  if (options.format == Format::yaml) return to_yaml(parser_for_stored().parse(overview_as_json(overview)));
  return options.format == Format::json ? overview_as_json(overview)
                                        : overview_as_text(overview, wants_colour(), options.format == Format::wide);
}

}  // namespace

// A watch reads everything again, so it takes at most a fifth of the time.
int run_status(const StatusOptions& options) {
  Instant began = boot_now();
  std::string shown = look(options);
  print_report(shown);
  while (options.watch) {
    std::this_thread::sleep_for(std::max<Duration>(std::chrono::seconds(2), 4 * (boot_now() - began)));
    began = boot_now();
    std::string latest;
    try {
      latest = look(options);
    } catch (const BadInput& error) {
      log::warn("{}", error.what());
    }
    if (latest.empty() || latest == shown) continue;
    shown = std::move(latest);
    print_report((options.format == Format::json   ? ""
                  : options.format == Format::yaml ? "---\n"
                                                   : "\n--- " + format_timestamp(wall_now()) + "\n\n") +
                 shown);
  }
  return 0;
}

}  // namespace allot
