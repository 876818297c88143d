#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

// The arguments as the parser takes them. As with kubectl, flags may stand before the command, and `help COMMAND` is
// `COMMAND --help`. Under the name kubectl-allot, `status` goes without saying.
std::vector<std::string> in_parsing_order(std::string_view program, std::vector<std::string> words,
                                          const CLI::App& app);

}  // namespace allot
