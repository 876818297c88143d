#include "admission/kinds/cluster/node.h"

#include "admission/json/writer.h"
#include "admission/values/kube_version.h"

namespace allot {

Node::Taint read_taint(const Field& field) {
  return {field["key"].string(), field["value"].string(), field["effect"].string()};
}

void write_members(JsonWriter& out, const Node::Taint& taint) {
  out.member_unless_empty("key", taint.key);
  out.member_unless_empty("value", taint.value);
  out.member_unless_empty("effect", taint.effect);
}

void read_body(const Field& object, const ReadOptions& /*options*/, Node& node) {
  node.labels = read_labels(object["metadata"]["labels"]);
  for (const Field taint : object["spec"]["taints"].items()) node.taints.push_back(read_taint(taint));
  const Field status = object["status"];
  node.kubelet_minor_version = parse_minor_version(status["nodeInfo"]["kubeletVersion"].text());
  node.volume_limits = read_resource_list(status["allocatable"] ? status["allocatable"] : status["capacity"])
                           .only([](std::string_view name) { return name.starts_with(Node::volume_limit_prefix); });
}

}  // namespace allot
