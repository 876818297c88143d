#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "admission/object.h"

namespace allot {

// A kind of which allot keeps more than metadata.
struct Kind {
  std::string_view name;
  std::string_view resource;  // With its group.
  std::string_view version;
  bool namespaced;
  // Takes the metadata, which is read already, and adds the rest.
  std::shared_ptr<Object> (*read)(Object&& metadata, const Field& object, const ReadOptions& options);

  std::string_view group() const;
};

// Every one is watched in a cluster.
std::span<const Kind> known_kinds();
const Kind* find_kind(std::string_view resource);
const Kind* find_kind(std::string_view group, std::string_view name);

// deployments and apps give deployments.apps, and back.
std::string qualified_resource(std::string_view plural, std::string_view group);
std::string_view plural_of(std::string_view resource);
std::string_view group_of(std::string_view resource);

// The metadata alone. A kind that is not known is taken as namespaced if the object or `options` names a namespace.
Object read_bare_object(std::string_view resource, const Field& object, const ReadOptions& options);

// The slim object, with the API's defaults. Throws BadInput.
std::shared_ptr<Object> read_object(std::string_view resource, const Field& object, const ReadOptions& options);

template <class T>
std::shared_ptr<Object> read_as(Object&& metadata, const Field& object, const ReadOptions& options) {
  auto read = std::make_shared<T>();
  static_cast<Object&>(*read) = std::move(metadata);
  read_body(object, options, *read);
  return read;
}

}  // namespace allot
