#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "admission/base/text.h"
#include "server/state_source/source.h"

namespace allot {

// Ways to add a flag that several commands use.

template <class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Value& value,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto set = [&value, flag, choices, names](const std::string& given) {
    const std::string text = given.substr(given.starts_with('=') ? 1 : 0);  // As in -o=json, which kubectl takes.
    const auto found = std::find(names.begin(), names.end(), text);
    if (found == names.end()) throw CLI::ValidationError(flag, in_quotes(text) + " is not one of " + join(names, ", "));
    value = choices[found - names.begin()].second;
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name(join(names, "|"));
}

inline CLI::Option* add_duration(CLI::App& command, const std::string& flag, Duration least, Duration most,
                                 const std::function<void(Duration)>& set, const std::string& help) {
  const auto read = [=](const std::string& text) {
    const auto duration = parse_duration(text);
    if (!duration)
      throw CLI::ValidationError(flag, in_quotes(text) + " is not a duration (write it like 40s, 5m or 720h)");
    if (*duration < least || *duration > most)
      throw CLI::ValidationError(flag, fmt::format("must be from {}s to {}s", in_seconds(least), in_seconds(most)));
    set(*duration);
  };
  return command.add_option_function<std::string>(flag, read, help)->type_name("DURATION");
}

inline CLI::Option* add_text(CLI::App& command, const std::string& flag, std::string& value, const std::string& type,
                             const std::string& help) {
  return command.add_option(flag, value, help)->type_name(type);
}

// Each use of the flag takes one value, so a positional argument may follow.
inline CLI::Option* add_list(CLI::App& command, const std::string& flag, std::vector<std::string>& values,
                             const std::string& type, const std::string& help) {
  return command.add_option(flag, values, help)->type_name(type)->allow_extra_args(false)->take_all();
}

inline CLI::Option* add_source(CLI::App& command, Source& source) {
  auto* state = add_list(command, "--state", source.state, "PATH",
                         "Take the cluster's objects from YAML or JSON files or folders (repeatable)");
  add_text(command, "--kubeconfig", source.kubeconfig, "FILE", "Take them from the cluster in this kubeconfig")
      ->excludes(state);
  add_text(command, "--context", source.context, "NAME", "Use this context of the kubeconfig")->excludes(state);
  return state;
}

inline void add_held_back_slots(CLI::App& command, HeldBackSlots& slots) {
  const auto read = [&slots](const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      const std::size_t equals = entry.find('=');
      const auto count = parse_whole<std::int32_t>(equals == std::string::npos ? "" : entry.substr(equals + 1));
      if (equals == 0 || !count || *count < 0)
        throw CLI::ValidationError("--hold-back-volumes", in_quotes(entry) + " is not like ebs.csi.aws.com=2");
      slots[entry.substr(0, equals)] = *count;
    }
  };
  command
      .add_option_function<std::vector<std::string>>("--hold-back-volumes", read,
                                                     "Leave this many of each node's volume slots unused (repeatable)")
      ->type_name("DRIVER=N")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all();
}

}  // namespace allot
