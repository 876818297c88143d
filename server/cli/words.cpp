#include "server/cli/words.h"

#include <algorithm>

namespace allot {
namespace {

bool takes_next_word(std::string_view flag) {
  for (const std::string_view plain :
       {"-A", "--all-namespaces", "-w", "--watch", "--live", "--strict", "-h", "--help", "--version"})
    if (flag == plain) return false;
  return flag.starts_with("--") ? flag.find('=') == flag.npos : flag.size() == 2;
}

}  // namespace

std::vector<std::string> in_parsing_order(std::string_view program, std::vector<std::string> words,
                                          const std::vector<std::string>& commands) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
    return words;
  }
  std::size_t first = 0;
  while (first < words.size() && words[first].starts_with('-') && words[first] != "-")
    first += takes_next_word(words[first]) ? 2 : 1;
  if (first < words.size() && std::find(commands.begin(), commands.end(), words[first]) != commands.end()) {
    const auto command = words.begin() + static_cast<std::ptrdiff_t>(first);
    std::rotate(words.begin(), command, command + 1);
  } else if (program.ends_with("kubectl-allot") &&
             (words.empty() || (words[0] != "-h" && words[0] != "--help" && words[0] != "--version"))) {
    words.insert(words.begin(), "status");
  }
  return words;
}

}  // namespace allot
