#include "server/command_line/shared_flags.h"

#include "server/state_source/shipped.h"

namespace allot {
namespace {

void add_kube_version(CLI::App& command, Source& source) {
  const auto take = [&source](const std::string& text) {
    source.minor_version = parse_minor_version(text);
    if (!source.minor_version)
      throw CLI::ValidationError("--kube-version", in_quotes(text) + " is not a version (write it like 1.36)");
  };
  command
      .add_option_function<std::string>(
          "--kube-version", take,
          "The Kubernetes to follow, unless a cluster or a snapshot says (" + KubeVersion().text() + ")")
      ->type_name("VERSION");
}

}  // namespace

void add_access(CLI::App& command, Source& source) {
  using namespace std::chrono_literals;
  CLI::Option* user = add_text(command, "--as", source.as_user, "USER", "Read the cluster as this user");
  if (CLI::Option* state = command.get_option_no_throw("--state")) {
    user->excludes(state);
    add_kube_version(command, source);
  }
  add_list(command, "--as-group", source.as_groups, "GROUP", "And as a member of this group (repeatable)");
  add_duration(
      command, "--request-timeout", 0s, 24h, [&](Duration value) { source.request_timeout = value; },
      "How long one call may take; 0 for no limit (30s)")
      ->transform([](const std::string& text) { return parse_whole<std::uint32_t>(text) ? text + "s" : text; });
}

void add_injectors(CLI::App& command, Source& source) {
  std::vector<std::string> names;
  for (const ObjectPtr& injector : shipped_injectors()) names.push_back(injector->name);
  add_list(command, "--injector,--injectors", source.injectors, join(names, "|"),
           "Expect this injector's sidecars (repeatable)")
      ->delimiter(',')
      ->check(CLI::IsMember(names).description(""));
}

void add_selector(CLI::App& command, LabelSelector& selector, const std::string& help) {
  command
      .add_option_function<std::string>(
          "-l,--selector", [&](const std::string& text) { selector = parse_label_selector(text); }, help)
      ->type_name("LABELS");
}

}  // namespace allot
