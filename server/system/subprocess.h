#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "admission/base/text.h"
#include "admission/base/time.h"

namespace allot {

struct Command {
  std::vector<std::string> words;  // The first is looked up in PATH. No shell reads them.
  NamedValues environment;         // On top of ours.
  bool reads_terminal = false;
  bool keeps_errors = false;  // Otherwise its standard error is ours.
  std::size_t max_output_mib = 1;
};

struct CommandResult {
  enum class Ending { succeeded, failed, not_found, timed_out, stopped };

  Ending ending = Ending::failed;
  std::string cause;  // Of a failure.
  std::string output;
  std::string errors;
};

// Blocks. The program is killed after `limit`, on a stop request, or if it prints more than it may.
CommandResult run_command(const Command& command, Duration limit, const std::stop_token& stop);

}  // namespace allot
