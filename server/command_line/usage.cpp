#include "server/commands/usage/usage.h"
#include "server/command_line/commands.h"
#include "server/command_line/shared_flags.h"

namespace allot {

Run add_usage(CLI::App& app) {
  const auto options = std::make_shared<UsageOptions>();
  CLI::App& usage = *app.add_subcommand("usage", "Report what each team has used over time, in resource-hours");
  usage.footer(R"(The figures come from the UsageRecords that allot writes for each ClusterQuota. Days are in UTC.

Examples:
  allot usage                                           # this month, for each ClusterQuota
  allot usage ml --by share --resource requests.cpu     # one tree, and one key
  allot usage --since 2026-11 --until 2026-11 --by namespace -o csv > november.csv
  allot usage --since 90d -o html > usage.html          # one page with charts)");
  usage.add_option("NAME", options->query.names, "Report only these ClusterQuotas or shares")->type_name("");
  add_text(usage, "--since", options->since, "DAY",
           "The first day or month: 2026-11-15, 2026-11 or 30d (the month's first)");
  add_text(usage, "--until", options->until, "DAY", "The last day or month, which is included (today)");
  using By = UsageQuery::By;
  add_choice(usage, "--by", options->query.by, {{"quota", By::quota}, {"share", By::share}, {"namespace", By::member}},
             "What each row is about (quota)");
  add_list(usage, "--resource", options->query.keys, "KEY", "Report only this key (repeatable)")->delimiter(',');
  add_text(usage, "-n,--namespace", options->query.ns, "NS", "Report only this namespace");
  add_source(usage, options->source);
  add_list(usage, "--exclude", options->excluded, "GLOB", "Leave out the files and folders that match (repeatable)");
  add_access(usage, options->source);
  using Format = UsageOptions::Format;
  add_choice(usage, "-o,--output", options->format,
             {{"text", Format::text}, {"csv", Format::csv}, {"json", Format::json}, {"html", Format::html}},
             "The report's format (text)");
  return [options] { return run_usage(*options); };
}

}  // namespace allot
