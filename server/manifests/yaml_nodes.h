#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "admission/base/string_map.h"
#include "server/manifests/event.h"

namespace allot {

// Makes YAML's events read as JSON's would: keys are told from values, and each alias becomes what it stands for.
// Throws BadLine.
class YamlNodes {
 public:
  explicit YamlNodes(const EventSink& sink) : sink_(sink) {}

  // `anchor` is empty for a node that has none.
  void take(const Event& event, std::string_view anchor = {});
  void take_alias(std::string_view anchor, std::size_t line);

  // An alias cannot reach into an earlier document.
  void forget_anchors();

 private:
  enum class Next { key, value, item };

  // A node's events in `log_`. `end` is 0 while the node is open.
  struct Span {
    std::size_t first = 0;
    std::size_t end = 0;
  };
  struct Entry {
    Event event;
    std::string text;
    Span alias;
  };
  struct OpenAnchor {
    Span* span;
    std::size_t first;
    std::size_t depth;
  };

  void replay(Span span, std::size_t line);
  void emit(Event event);

  const EventSink& sink_;
  std::vector<Next> open_;
  StringMap<Span> anchors_;
  std::vector<OpenAnchor> recording_;
  std::vector<Entry> log_;
  std::size_t spelled_ = 0;
  std::size_t expanded_ = 0;
};

}  // namespace allot
