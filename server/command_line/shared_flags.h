#pragma once

#include "server/cli/flags.h"

namespace allot {

// The flags that say how to reach a cluster, and as whom. A command that reads files also gets --kube-version.
void add_access(CLI::App& command, Source& source);

void add_injectors(CLI::App& command, Source& source);
void add_selector(CLI::App& command, LabelSelector& selector, const std::string& help);

}  // namespace allot
