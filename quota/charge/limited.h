#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/policy/quota.h"
#include "admission/verdict.h"
#include "quota/charge/charge.h"

namespace allot {

// An entry of a ResourceQuotaConfiguration: what no one may use without a quota for it.
struct LimitedResource {
  std::string resource;  // With its group.
  std::vector<std::string> match_contains;
  std::vector<Requirement> match_scopes;
};

// Reads a ResourceQuotaConfiguration, alone or inside the API server's AdmissionConfiguration. Throws BadInput.
std::vector<LimitedResource> read_quota_configuration(const Field& document);

// Denies an object that uses a limited resource or scope which none of `quotas` covers.
Verdict check_limited(const std::vector<LimitedResource>& limited, const std::vector<const Quota*>& quotas,
                      const Charge& charge);

}  // namespace allot
