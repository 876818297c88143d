#pragma once

#include <string>
#include <vector>

#include "server/kube/call_budget.h"
#include "server/kube/config.h"

namespace allot {

struct Command {
  std::vector<std::string> words;  // The first is looked up in PATH. No shell reads them.
  NamedValues environment;         // On top of ours.
  bool reads_terminal = false;
};

struct CommandResult {
  enum class Ending { succeeded, failed, not_found, timed_out, stopped };

  Ending ending = Ending::failed;
  std::string cause;  // Of a failure.
  std::string output;
};

// Its standard error is ours. It is killed when the budget ends, or if it prints more than 1 MiB.
CommandResult run_command(const Command& command, const CallBudget& budget);

}  // namespace allot
