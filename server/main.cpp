// Chooses a command, and turns its result into an exit code.
#include "server/cli/words.h"
#include "server/command_line/commands.h"
#include "server/system/log.h"
#include "server/system/terminal.h"
#include "version.h"
#ifdef ALLOT_SERVE
#include "server/webhook/serve/command.h"
#endif

namespace allot {
namespace {

constexpr int bad_usage_or_input = 2;

#ifndef ALLOT_SERVE
Run add_serve(CLI::App& app) {
  app.add_subcommand("serve")->group("")->allow_extras();
  return []() -> int { throw BadInput("this build has no `serve`: run the container image, or install the .deb"); };
}
#endif

int run(std::string_view program, std::vector<std::string> words) {
  const std::string version_line = fmt::format("allot {} ({})", version, commit);
  CLI::App app(
      "allot answers \"is there room for this?\" for Kubernetes: quotas, LimitRanges, volume limits and priority "
      "levels.",
      "allot");
  app.set_version_flag("--version", version_line);
  app.get_formatter()->column_width(36);
  app.require_subcommand(0, 1);
  app.footer(
      "Run `allot help COMMAND` for a command's flags and examples.\n"
      "Exit codes: 0 fine, 1 `check` found an error, 2 bad usage or unreadable input.");
  const auto print_version = [&] {
    print_report(version_line + "\n");
    return 0;
  };
  const std::map<std::string, Run> runs{
      {"serve", add_serve(app)},     {"check", add_check(app)},           {"status", add_status(app)},
      {"usage", add_usage(app)},     {"suggest", add_suggest(app)},       {"snapshot", add_snapshot(app)},
      {"convert", add_convert(app)}, {"completion", add_completion(app)}, {"version", print_version}};
  app.add_subcommand("version", "Print the version and the commit");

  words = in_parsing_order(program, std::move(words), app);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw BadInput(std::string(error.what()) + " (see --help)");
  }
  log::configure(log::Level::info, log::Format::text);
  for (const CLI::App* chosen : app.get_subcommands()) return runs.at(chosen->get_name())();
  fmt::print(stderr, "{}", app.help());
  return bad_usage_or_input;
}

}  // namespace
}  // namespace allot

int main(int argc, char** argv) {
  try {
    const int code = argc == 0 ? allot::bad_usage_or_input : allot::run(argv[0], {argv + 1, argv + argc});
    allot::log::finish();
    return code;
  } catch (const std::exception& error) {
    allot::log::finish();
    std::fputs(("allot: " + allot::printable(error.what()) + "\n").c_str(), stderr);
    return allot::bad_usage_or_input;
  }
}
