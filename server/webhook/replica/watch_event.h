#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admission/json/parser.h"
#include "admission/known_kinds.h"

namespace allot {

// One line of a watch stream.
struct WatchEvent {
  enum class Type { stored, deleted, bookmark, error };

  Type type = Type::error;
  StoredObject stored;
  ResourceVersion version = 0;
  int code = 0;  // Of an error, as is `message`.
  std::string message;
};

// Throws BadInput.
WatchEvent read_watch_event(JsonParser& parser, std::string_view line, std::string_view resource, WallTime now,
                            const WorkloadKind* described_by = nullptr);

}  // namespace allot
