#include "server/state_source/described.h"

#include "server/state_source/load.h"

namespace allot {

const WorkloadKind* place_described(const SourceScope& scope, const Judge& judge, std::string_view group,
                                    std::string_view kind, Object& object) {
  const WorkloadKind* description = find_description(scope, judge, group, kind);
  if (description == nullptr || (description->namespaced && object.ns.empty())) return nullptr;
  object.resource = description->described;
  if (!description->namespaced) object.ns.clear();
  return description;
}

}  // namespace allot
