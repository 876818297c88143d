#pragma once

#include <string>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/values/resource_list.h"

namespace allot {

struct LimitRange final : Object {
  static constexpr std::string_view resource_name = "limitranges";

  struct Item {
    std::string type;
    ResourceList min;
    ResourceList max;
    ResourceList max_ratio;
    ResourceList default_limit;
    ResourceList default_request;

    bool operator==(const Item&) const = default;
  };

  std::vector<Item> items;

  std::size_t weight() const override;
  std::shared_ptr<Object> shed() const override { return with_only_metadata<LimitRange>(*this); }
};

// As in a spec's `limits`, with the defaults that the API server fills in.
std::vector<LimitRange::Item> read_limit_items(const Field& limits);

void read_body(const Field& object, const ReadOptions& options, LimitRange& range);

}  // namespace allot
