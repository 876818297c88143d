#pragma once

#include "server/cli/flags.h"

namespace allot {

// Runs a command whose flags have been parsed, and gives its exit code.
using Run = std::function<int()>;

// Each adds one command, with its flags, to the program.
Run add_check(CLI::App& app);
Run add_status(CLI::App& app);
Run add_usage(CLI::App& app);
Run add_suggest(CLI::App& app);
Run add_snapshot(CLI::App& app);
Run add_convert(CLI::App& app);
Run add_completion(CLI::App& app);

}  // namespace allot
