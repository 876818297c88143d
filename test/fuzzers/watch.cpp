// The input is the body of a watch.

#include <string>
#include <vector>

#include "admission/json/writer.h"
#include "admission/known_kinds.h"
#include "require.h"
#include "server/judge/judge.h"
#include "server/kube/line_splitter.h"
#include "server/webhook/replica/watch_event.h"

namespace allot {
namespace {

constexpr std::size_t max_line_bytes = 4096;

// Ends with an empty line if the stream is refused.
std::vector<std::string> split(std::string_view stream, std::size_t piece_bytes) {
  std::vector<std::string> lines;
  const auto keep = [&](std::string_view line) { return !lines.emplace_back(line).empty(); };
  LineSplitter splitter(max_line_bytes);
  try {
    for (std::size_t at = 0; at < stream.size(); at += piece_bytes) splitter.feed(stream.substr(at, piece_bytes), keep);
    splitter.finish(keep);
  } catch (const BadInput&) {
    lines.emplace_back();
  }
  return lines;
}

// A watch is of one resource. Here the line chooses it, so that every reader is reached.
std::string_view resource_named_in(const std::string& line) {
  for (const Kind& kind : always_watched_kinds())
    if (line.find(json_string(kind.name)) != line.npos) return kind.resource;
  return line.find("ResourceClaim") != line.npos ? "resourceclaims.resource.k8s.io" : "widgets.example.com";
}

}  // namespace

void fuzz(std::string_view input) {
  static JsonParser parser = parser_for_stored();
  const std::vector<std::string> lines = split(input, input.size());
  require(lines == split(input, 1 + input.size() % 61), "lines do not depend on how the stream is cut");
  Judge judge;
  for (const std::string& line : lines) {
    const WatchEvent event = read_watch_event(parser, line, resource_named_in(line), fuzz_time);
    if (event.type != WatchEvent::Type::stored && event.type != WatchEvent::Type::deleted) continue;
    const ObjectPtr& object = event.stored.object;
    require(object != nullptr, "an event about an object has one");
    if (event.type == WatchEvent::Type::stored) {
      judge.state.put(object);
    } else {
      judge.state.erase(object->resource, object->ns, object->name);
    }
  }
}

}  // namespace allot
