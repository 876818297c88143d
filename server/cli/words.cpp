#include "server/cli/words.h"

#include <algorithm>

namespace allot {
namespace {

bool takes_next_word(const std::string& flag, const std::vector<const CLI::App*>& commands) {
  return std::any_of(commands.begin(), commands.end(), [&](const CLI::App* command) {
    const CLI::Option* option = command->get_option_no_throw(flag);
    return option != nullptr && option->get_items_expected_min() > 0;
  });
}

}  // namespace

std::vector<std::string> in_parsing_order(std::string_view program, std::vector<std::string> words,
                                          const CLI::App& app) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
    return words;
  }
  const std::vector<const CLI::App*> commands = app.get_subcommands({});
  std::size_t first = 0;
  while (first < words.size() && words[first].starts_with('-') && words[first] != "-")
    first += takes_next_word(words[first], commands) ? 2 : 1;
  const auto is_named = [&](const CLI::App* command) { return command->get_name() == words[first]; };
  if (first < words.size() && std::any_of(commands.begin(), commands.end(), is_named)) {
    const auto command = words.begin() + static_cast<std::ptrdiff_t>(first);
    std::rotate(words.begin(), command, command + 1);
  } else if (program.ends_with("kubectl-allot") &&
             (words.empty() || (words[0] != "-h" && words[0] != "--help" && words[0] != "--version"))) {
    words.insert(words.begin(), "status");
  }
  return words;
}

}  // namespace allot
