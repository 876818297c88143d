#include "admission/kinds/object.h"

#include <algorithm>
#include <charconv>

#include "admission/base/text.h"

namespace allot {

std::string qualified_name(std::string_view ns, std::string_view name) {
  return ns.empty() ? std::string(name) : std::string(ns).append("/").append(name);
}

Moment to_moment(WallTime time) {
  return std::chrono::time_point_cast<Moment::duration>(std::clamp<WallTime>(time, Moment::min(), Moment::max()));
}

std::optional<Field> find_controller(const Field& metadata) {
  for (const Field reference : metadata["ownerReferences"].items())
    if (reference["controller"].boolean().value_or(false)) return reference;
  return std::nullopt;
}

void read_metadata(const Field& metadata, Object& object) {
  object.name = metadata["name"].text();
  object.uid = Uid::from(metadata["uid"].text());
  object.resource_version = read_resource_version(metadata["resourceVersion"]);
  object.created = to_moment(read_timestamp(metadata["creationTimestamp"]).value_or(WallTime()));
  object.deleting = read_timestamp(metadata["deletionTimestamp"]).has_value();
  if (const auto controller = find_controller(metadata)) object.owner = Uid::from((*controller)["uid"].text());
}

ResourceVersion read_resource_version(const Field& field) {
  const std::string_view text = field.text();
  ResourceVersion version = 0;
  std::from_chars(text.data(), text.data() + text.size(), version);
  return version;
}

std::optional<WallTime> read_timestamp(const Field& field) {
  if (!field) return std::nullopt;
  const auto time = parse_timestamp(field.text());
  if (!time) field.fail(in_quotes(field.text()) + " is not a time (write it like 2026-01-31T12:00:00Z)");
  return time;
}

}  // namespace allot
