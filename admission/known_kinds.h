#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "admission/kinds/object.h"
#include "admission/values/resource_name.h"

namespace allot {

// A kind of which allot keeps more than metadata.
struct Kind {
  std::string_view name;
  std::string_view resource;  // With its group.
  std::string_view version;   // Empty if it is watched only while a quota counts it, in any version.
  bool namespaced;
  // Takes the metadata, which is read already, and adds the rest.
  std::shared_ptr<Object> (*read)(Object&& metadata, const Field& object, const ReadOptions& options);

  std::string_view group() const;
};

std::span<const Kind> always_watched_kinds();
bool is_always_watched(std::string_view resource);

const Kind* find_kind(std::string_view resource);
const Kind* find_kind(std::string_view group, std::string_view name);

// The metadata alone. A kind that is not known is taken as namespaced if the object or `options` names a namespace.
Object read_bare_object(std::string_view resource, const Field& object, const ReadOptions& options);

// The slim object, with the API's defaults. Throws BadInput.
std::shared_ptr<Object> read_object(std::string_view resource, const Field& object, const ReadOptions& options);

// The same, with its metadata read already.
std::shared_ptr<Object> read_rest(Object metadata, const Field& object, const ReadOptions& options);

// An object that the API server holds. One that cannot be read keeps its metadata, so that it still counts as one.
struct StoredObject {
  ObjectPtr object;
  std::string fault;
};

// Throws BadInput only if not even the metadata can be read.
StoredObject read_stored(std::string_view resource, const Field& object, WallTime now,
                         const WorkloadKind* described_by = nullptr);

template <class T>
std::shared_ptr<Object> read_as(Object&& metadata, const Field& object, const ReadOptions& options) {
  auto read = with_only_metadata<T>(std::move(metadata));
  read_body(object, options, *read);
  return read;
}

}  // namespace allot
