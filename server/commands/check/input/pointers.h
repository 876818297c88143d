#pragma once

#include <optional>

#include "server/commands/check/input/omission.h"
#include "server/manifests/manifests.h"

namespace allot {

// For an object of Argo CD or Flux that points at manifests elsewhere: the cause, with the command that renders them.
std::optional<WhyNotJudged> points_elsewhere(const Manifest& manifest);

}  // namespace allot
