#pragma once

#include <string_view>

#include "server/manifests/event.h"

namespace allot {

// What kubectl makes of an unquoted scalar, by YAML 1.1: `no` is false, `010` is 8, `1_000` and `1e3` are 1000.
// A string keeps a view of `text`.
Event type_plain_scalar(std::string_view text);

}  // namespace allot
