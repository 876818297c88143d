#pragma once

#include "admission/kinds/cluster/limit_range.h"
#include "admission/values/mode.h"
#include "quota/ledger/totals.h"

// The LimitRange that allot keeps in each member of a ClusterQuota with `limits`.
namespace allot {

// Whether the namespace should have it. `mode` is allot's own. The caller knows which other namespaces are exempt.
bool wants_team_defaults(const State& state, const Quota& quota, std::string_view ns, Mode mode);

std::string team_defaults_name(const Quota& quota);
ObjectPtr make_team_defaults(const Quota& quota, const std::string& ns);

// Makes the LimitRanges in `state` what they will be once allot has written them, so that forecasts and `check` see a
// team's defaults before they exist. The first does so for one namespace.
void assume_team_defaults(State& state, const Totals& totals, const std::string& ns, Mode mode);
void assume_team_defaults(State& state, const Totals& totals, Mode mode);

}  // namespace allot
