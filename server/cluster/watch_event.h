#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admission/json.h"
#include "admission/object.h"

namespace allot {

// An object that the API server holds. One that cannot be read keeps its metadata, so that it still counts as one.
struct StoredObject {
  ObjectPtr object;
  std::string fault;
};

// Throws BadInput only if not even the metadata can be read.
StoredObject read_stored(std::string_view resource, const Field& object, WallTime now);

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
WatchEvent read_watch_event(JsonParser& parser, std::string_view line, std::string_view resource, WallTime now);

}  // namespace allot
