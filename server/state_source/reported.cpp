#include "server/state_source/reported.h"

#include "admission/json/parser.h"

namespace allot {

Reported::Reported(const Quota& quota, bool of_any_generation) {
  try {
    JsonParser parser;
    const Field status = parser.parse(quota.status);
    // An older spec may have had other members or scopes.
    if (!of_any_generation && quota.is_shared() &&
        status["observedGeneration"].integer().value_or(0) != quota.generation)
      return;
    used = read_resource_list(status["used"]);
    for (const Field member : status["namespaces"].items())
      members[member["name"].string()] = read_resource_list(member["used"]);
  } catch (const BadInput&) {
    used = {};
    members.clear();
  }
}

}  // namespace allot
