#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/commands/check/input/entry.h"

namespace allot {

// Whether the pod or its namespace asks a known webhook for containers that the forecast lacks. `modelled` has the
// names of the containers that the forecast did add.
std::optional<WhyNotJudged> find_unmodelled_injection(const State& state, const std::string& ns, const PodTemplate& pod,
                                                      std::vector<std::string> modelled);

}  // namespace allot
