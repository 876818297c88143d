#include "server/commands/suggest/suggest.h"
#include "server/command_line/commands.h"
#include "server/command_line/shared_flags.h"

namespace allot {

Run add_suggest(CLI::App& app) {
  const auto options = std::make_shared<SuggestOptions>();
  CLI::App& suggest = *app.add_subcommand("suggest", "Print quotas that fit what is there, as YAML for kubectl");
  suggest.footer(
      R"(A size covers what is stored or wanted, any one workload's rollout, autoscalers' maxima and the headroom, and
any higher peak of the last three months. A quota that exists is printed with its new sizes and its other fields.

Examples:
  allot suggest --by team > quotas.yaml     # a ClusterQuota for each value of the label team
  allot suggest -n web --headroom 50        # one ResourceQuota
  allot suggest --state manifests/          # for what is not deployed yet)");
  add_source(suggest, options->source);
  add_list(suggest, "--exclude", options->excluded, "GLOB", "Leave out the files and folders that match (repeatable)");
  add_access(suggest, options->source);
  suggest.add_flag("-A,--all-namespaces")
      ->description("Every namespace but Kubernetes' own, as by default")
      ->excludes(add_list(suggest, "-n,--namespace", options->namespaces, "NS", "Only this one (repeatable)"));
  add_selector(suggest, options->selector, "Only namespaces with these labels");
  add_text(suggest, "--by", options->by_label, "LABEL",
           "Make a ClusterQuota for each value of this label of namespaces");
  suggest.add_option("--headroom", options->headroom_percent, "Add this much to each size (20)")
      ->type_name("PERCENT")
      ->transform([](std::string text) { return text.ends_with('%') ? text.substr(0, text.size() - 1) : text; })
      ->check(CLI::Range(0, 10000).description(""));
  add_list(suggest, "--keys", options->keys, "a,b",
           "The keys to size (pods, requests, claims and ports, as far as they are used)")
      ->delimiter(',');
  add_injectors(suggest, options->source);
  return [options] { return run_suggest(*options); };
}

}  // namespace allot
