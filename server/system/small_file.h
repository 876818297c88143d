#pragma once

#include <string>

namespace allot {

// A certificate, key, token or kubeconfig. Throws BadInput, also for more than 16 MiB.
std::string read_small_file(const std::string& path);

}  // namespace allot
