#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>

#include "admission/base/time.h"
#include "admission/json/field.h"
#include "admission/values/uid.h"

namespace allot {

// An etcd revision. 0 means none.
using ResourceVersion = std::uint64_t;

// A WallTime in half the room, from 1970 to 2106. Zero means that it is not known.
using Moment = std::chrono::time_point<std::chrono::system_clock, std::chrono::duration<std::uint32_t>>;
Moment to_moment(WallTime time);

// What allot keeps of any object, and all that it keeps of a kind that is only counted.
struct Object {
  Object() = default;
  Object(const Object&) = default;
  Object(Object&&) = default;
  Object& operator=(const Object&) = default;
  Object& operator=(Object&&) = default;
  virtual ~Object() = default;

  // About how many bytes it holds of lists that whoever wrote it could make longer.
  virtual std::size_t weight() const { return 0; }
  // A copy without those lists, for a namespace that is past its budget. It is charged no less by any quota.
  virtual std::shared_ptr<Object> shed() const { return std::make_shared<Object>(*this); }

  std::string resource;  // With its group, as quotas write it: pods, deployments.apps.
  std::string ns;        // Empty if the kind is cluster-scoped.
  std::string name;
  Uid uid;
  Uid owner;  // The controlling ownerReference.
  ResourceVersion resource_version = 0;
  Moment created;
  std::int32_t copies = 1;     // More only for an object that a forecast assumes, which quotas charge this many times.
  std::uint16_t shed_kib = 0;  // The weight of the whole object, if this is what `shed` left of it.
  bool deleting = false;
};

// Objects never change once they are shared: a change is a new object.
using ObjectPtr = std::shared_ptr<const Object>;

// Null unless `object` is a T. In one executable a type has one type_info, and == would compare names on a mismatch.
template <class T>
const T* as(const Object* object) {
  return object != nullptr && &typeid(*object) == &typeid(T) ? static_cast<const T*>(object) : nullptr;
}

template <class T>
const T* as(const ObjectPtr& object) {
  return as<T>(object.get());
}

template <class T>
std::shared_ptr<T> with_only_metadata(Object metadata) {
  auto made = std::make_shared<T>();
  static_cast<Object&>(*made) = std::move(metadata);
  return made;
}

// The API server takes no longer name, so nothing is known under one.
inline constexpr std::size_t max_name_bytes = 253;

struct WorkloadKind;

struct ReadOptions {
  WallTime now;
  // Where the object goes if it names no namespace, and what it is called if it has no name.
  std::string_view ns;
  std::string_view name;
  // The API server has stored the object, so there is no one to refuse: a quota keeps what can be read of it.
  bool stored = false;
  // It is only judged, so what forecasts learn from stored pods is left out.
  bool in_review = false;
  const WorkloadKind* described_by = nullptr;
};

// "web/api", or the name alone if there is no namespace.
std::string qualified_name(std::string_view ns, std::string_view name);

// The ownerReference of the object's controller, if it has one.
std::optional<Field> find_controller(const Field& metadata);

// Fills in everything but `resource` and `ns`.
void read_metadata(const Field& metadata, Object& object);
ResourceVersion read_resource_version(const Field& field);
std::optional<WallTime> read_timestamp(const Field& field);

}  // namespace allot
