#include "admission/kinds/cluster/flow_schema.h"

#include "admission/kinds/cluster/priority_level.h"

namespace allot {

void read_body(const Field& object, const ReadOptions& /*options*/, FlowSchema& schema) {
  schema.version = read_flow_control_version(object["apiVersion"]);
  schema.priority_level = object["spec"]["priorityLevelConfiguration"]["name"].text();
}

}  // namespace allot
