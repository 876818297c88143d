#pragma once

#include <optional>
#include <string>

#include "quota/handler.h"

namespace allot {

inline constexpr std::size_t max_status_namespaces = 50;

// The patch for a quota's status subresource: a JSON patch for a ClusterQuota, a merge patch for a ResourceQuota.
// Nothing if the stored status is true already, or while usage is still being counted.
std::optional<std::string> status_patch(const State& state, const QuotaSettings& settings, const Account& account,
                                        WallTime now);

}  // namespace allot
