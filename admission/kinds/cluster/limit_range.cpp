#include "admission/kinds/cluster/limit_range.h"

#include "admission/base/text.h"

namespace allot {
namespace {

void read_maker(const Field& metadata, LimitRange& range) {
  if (!range.name.starts_with(LimitRange::team_prefix)) return;
  const Field label = metadata["labels"][LimitRange::made_for_label];
  const std::optional<Field> owner = find_controller(metadata);
  const bool is_owned = owner && (*owner)["kind"].text() == "ClusterQuota" &&
                        (*owner)["name"].text() == std::string_view(range.name).substr(LimitRange::team_prefix.size());
  range.has_made_for_label = label && label.text() == range.ns;
  range.is_made_by_allot = label ? range.has_made_for_label : is_owned;
}

}  // namespace

std::shared_ptr<Object> LimitRange::shed() const {
  auto kept = with_only_metadata<LimitRange>(*this);
  kept->has_made_for_label = has_made_for_label;
  kept->is_made_by_allot = is_made_by_allot;
  return kept;
}

std::size_t LimitRange::weight() const {
  std::size_t bytes = sizeof(LimitRange);
  for (const Item& item : items)
    bytes += sizeof item + item.type.size() + weight_of(item.min) + weight_of(item.max) + weight_of(item.max_ratio) +
             weight_of(item.default_limit) + weight_of(item.default_request);
  return bytes;
}

std::vector<LimitRange::Item> read_limit_items(const Field& limits) {
  std::vector<LimitRange::Item> items;
  for (const Field field : limits.items()) {
    LimitRange::Item item{.type = std::string(field["type"].required_text()),
                          .min = read_resource_list(field["min"]),
                          .max = read_resource_list(field["max"]),
                          .max_ratio = read_resource_list(field["maxLimitRequestRatio"]),
                          .default_limit = read_resource_list(field["default"]),
                          .default_request = read_resource_list(field["defaultRequest"])};
    if (item.type == "Container") {
      item.default_limit.fill_from(item.max);
      item.default_request.fill_from(item.default_limit);
      item.default_request.fill_from(item.min);
    } else if (item.type != "Pod" && item.type != "PersistentVolumeClaim" && item.type.find('/') == std::string::npos) {
      field["type"].fail(in_quotes(item.type) + " is not a limit type (use Container, Pod or PersistentVolumeClaim)");
    }
    items.push_back(std::move(item));
  }
  return items;
}

void read_body(const Field& object, const ReadOptions& /*options*/, LimitRange& range) {
  read_maker(object["metadata"], range);
  range.items = read_limit_items(object["spec"]["limits"]);
}

}  // namespace allot
