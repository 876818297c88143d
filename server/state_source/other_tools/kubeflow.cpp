// A Profile makes one namespace of its own name, with one ResourceQuota.

#include "server/state_source/other_tools/tools.h"

namespace allot {

void convert_profile(const OtherObject& object, Conversion& conversion) {
  conversion.membership = select_by_name({object.name});
  conversion.known_members = {object.name};
  conversion.quotas.push_back(read_quota_spec(object.json["spec"]["resourceQuotaSpec"], "spec.resourceQuotaSpec",
                                              object.name, conversion.membership, conversion));
}

}  // namespace allot
