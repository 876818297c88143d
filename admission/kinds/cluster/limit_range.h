#pragma once

#include <string>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/values/resource_list.h"

namespace allot {

struct LimitRange final : Object {
  static constexpr std::string_view resource_name = "limitranges";
  // One that allot makes has this prefix and its ClusterQuota's name. The label's value is the namespace, so that
  // someone's copy in another namespace does not pass for allot's.
  static constexpr std::string_view team_prefix = "allot-";
  static constexpr std::string_view made_for_label = "allot.dev/made-for";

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
  bool has_made_for_label = false;
  bool is_made_by_allot = false;  // By that label or, if an edit has removed the label, by its owner.

  // The ClusterQuota for which allot made it, or nothing.
  std::string_view team() const { return is_made_by_allot ? std::string_view(name).substr(team_prefix.size()) : ""; }

  std::size_t weight() const override;
  std::shared_ptr<Object> shed() const override;
};

// As in a spec's `limits`, with the defaults that the API server fills in.
std::vector<LimitRange::Item> read_limit_items(const Field& limits);

void read_body(const Field& object, const ReadOptions& options, LimitRange& range);

}  // namespace allot
