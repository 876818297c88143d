#include "server/commands/status/status.h"
#include "server/command_line/commands.h"
#include "server/command_line/shared_flags.h"

namespace allot {

Run add_status(CLI::App& app) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App& status =
      *app.add_subcommand("status", "Show what is used of each quota, by whom, and what is blocked or at risk");
  status.footer(R"(With neither --state nor --kubeconfig, the cluster is found as kubectl finds it. It is only read, as
you, and allot need not run in it. A note says what you may not see.

Examples:
  allot status                              # the current namespace, and the ClusterQuotas that it shares
  allot status ml                           # one quota, with its whole tree
  allot status -A                           # the fullest quotas, what is blocked, and what no quota covers
  allot status ml --resource requests.cpu   # who holds it
  kubectl allot -n web                      # with a link to allot named kubectl-allot on your PATH)");
  status.add_option("NAME", options->names, "Show only these quotas or shares")->type_name("");
  add_source(status, options->source);
  add_list(status, "--exclude", options->excluded, "GLOB", "Leave out the files and folders that match (repeatable)");
  add_access(status, options->source);
  status.add_flag("-A,--all-namespaces", options->all_namespaces, "Show every namespace")
      ->excludes(add_text(status, "-n,--namespace", options->ns, "NS", "Show this one (the context's, else default)"));
  add_selector(status, options->selector, "Show only quotas that have these labels, or bind a namespace that has");
  add_text(status, "--resource", options->key, "KEY", "Rank who holds this key, down to workloads");
  add_injectors(status, options->source);
  add_held_back_slots(status, options->held_back_slots);
  using Format = StatusOptions::Format;
  add_choice(status, "-o,--output", options->format,
             {{"text", Format::text}, {"wide", Format::wide}, {"json", Format::json}, {"yaml", Format::yaml}},
             "The report's format (text)");
  status.add_flag("-w,--watch", options->watch, "Show it again whenever it has changed");
  return [options] { return run_status(*options); };
}

}  // namespace allot
