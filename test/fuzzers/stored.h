#pragma once

#include "admission/known_kinds.h"
#include "require.h"
#include "server/judge/judge.h"

namespace allot {

// Those of known kinds, as a list of the API server would bring them.
inline void store_all(const Field& objects, State& state) {
  for (const Field object : objects.items()) {
    if (const Kind* kind = find_kind(group_of_version(object["apiVersion"].text()), object["kind"].text()))
      state.put(read_object(kind->resource, object, {.now = fuzz_time, .ns = "default", .stored = true}));
  }
}

}  // namespace allot
