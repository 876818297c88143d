#include "server/cli/completion.h"

#include <fmt/core.h>

#include "admission/base/text.h"

namespace allot {
namespace {

// Lets zsh run the script for bash, and starts its completion system where the user's start-up files have not.
constexpr const char* zsh_preamble = R"((( $+functions[compdef] )) || { autoload -U compinit && compinit; }
autoload -U +X bashcompinit && bashcompinit
)";

std::string for_fish(const std::vector<Completable>& commands) {
  std::string out;
  for (const auto& [command, flags] : commands) {
    out += fmt::format("complete -c allot -f -n __fish_use_subcommand -a {}\n", command);
    for (const auto& [names, choices] : flags) {
      out += fmt::format("complete -c allot -n '__fish_seen_subcommand_from {}'", command);
      for (const std::string& name : names)
        out += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      out += choices.empty() ? "\n" : " -x -a '" + join(choices, " ") + "'\n";
    }
  }
  return out;
}

std::string for_bash(const std::vector<Completable>& commands) {
  std::vector<std::string> all;
  std::string values;
  std::string lists;
  for (const auto& [command, flags] : commands) {
    all.push_back(command);
    std::vector<std::string> words;
    for (const auto& [names, choices] : flags)
      for (const std::string& name : names) {
        words.push_back(name);
        if (!choices.empty()) values += fmt::format("    '{} {}') words='{}' ;;\n", command, name, join(choices, " "));
      }
    lists += fmt::format("    '{} '*) [[ $now != -* ]] || words='{}' ;;\n", command, join(words, " "));
  }
  return fmt::format(R"(_allot() {{
  local now=${{COMP_WORDS[COMP_CWORD]}} command='' words='' word
  for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD-1))}}"; do
    [[ -n $command || ' {0} ' != *" $word "* ]] || command=$word
  done
  case "$command ${{COMP_WORDS[COMP_CWORD-1]}}" in
{1}{2}    *) words='{0}' ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$now"))
}}
complete -o default -F _allot allot
)",
                     join(all, " "), values, lists);
}

}  // namespace

std::string completion_script(std::string_view shell, const std::vector<Completable>& commands) {
  if (shell == "fish") return for_fish(commands);
  return (shell == "zsh" ? zsh_preamble : "") + for_bash(commands);
}

}  // namespace allot
