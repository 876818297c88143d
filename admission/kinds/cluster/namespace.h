#pragma once

#include "admission/kinds/object.h"
#include "admission/values/labels.h"

namespace allot {

struct Namespace final : Object {
  static constexpr std::string_view resource_name = "namespaces";
  static constexpr std::string_view name_label = "kubernetes.io/metadata.name";

  Labels labels;
  Labels annotations;  // The short ones.
};

void read_body(const Field& object, const ReadOptions& options, Namespace& ns);

}  // namespace allot
