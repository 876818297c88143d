#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/object.h"
#include "admission/values/resource_list.h"

namespace allot {

struct Claim final : Object {
  static constexpr std::string_view resource_name = "persistentvolumeclaims";

  // From the beta annotation, even if that is empty, else from the field. With neither, the default class applies.
  std::optional<std::string> storage_class;
  ResourceList requests;
  Quantity storage;  // What quota charges: the larger of the request and the allocation, in whole bytes.
  std::string volume_name;
  std::vector<std::string> attributes_classes;  // Wanted, current and target.

  std::size_t weight() const override { return weight_of(requests); }
  std::shared_ptr<Object> shed() const override;
};

// Also reads a claim template.
void read_body(const Field& object, const ReadOptions& options, Claim& claim);

}  // namespace allot
