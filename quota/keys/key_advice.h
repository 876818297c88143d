#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admission/policy/quota_key.h"
#include "admission/state.h"

namespace allot {

// Why a key limits nothing, and what was probably meant. Nothing for a key that may work.
std::optional<std::string> why_without_effect(const QuotaKey& key, bool in_cluster_quota);
// The same, or that it names a storage class which does not exist yet.
std::optional<std::string> key_mistake(const State& state, const QuotaKey& key, bool in_cluster_quota);

}  // namespace allot
