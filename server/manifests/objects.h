#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "admission/kinds/object.h"
#include "server/manifests/manifests.h"

namespace allot {

// The slim object that a manifest describes, in `ns` unless it names a namespace. An object of a custom kind has no
// `resource` yet, since its definition may still come: see CustomKinds::place.
std::shared_ptr<Object> read_manifest_object(const Manifest& manifest, std::string_view ns, WallTime now,
                                             const WorkloadKind* described_by = nullptr);

std::string describe(const RepeatedKey& repeated);

}  // namespace allot
