#include "server/webhook/replica/watch_event.h"

#include "admission/base/text.h"

namespace allot {

WatchEvent read_watch_event(JsonParser& parser, std::string_view line, std::string_view resource, WallTime now,
                            const WorkloadKind* described_by) {
  using Type = WatchEvent::Type;
  const Field event = parser.parse(line);
  const Field object = event["object"];
  const std::string_view type = event["type"].required_text();
  if (type == "ERROR") return {.code = object["code"].integer32().value_or(0), .message = object["message"].string()};
  const ResourceVersion version = read_resource_version(object["metadata"]["resourceVersion"]);
  if (type == "BOOKMARK") return {.type = Type::bookmark, .version = version};
  if (type != "ADDED" && type != "MODIFIED" && type != "DELETED")
    event["type"].fail(in_quotes(type) + " is not a watch event");
  return {.type = type == "DELETED" ? Type::deleted : Type::stored,
          .stored = read_stored(resource, object, now, described_by),
          .version = version};
}

}  // namespace allot
