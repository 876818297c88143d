#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/kube/config.h"

namespace allot {

// Merges `files` as kubectl does: the first to set current-context, or to define a name, wins. Empty if neither they
// nor `context` choose a context. Throws BadInput.
std::optional<ClusterConfig> read_kubeconfigs(const std::vector<std::string>& files, const std::string& context);

}  // namespace allot
