#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "admission/base/bad_input.h"

namespace allot {

// One step through a document, the same for YAML and JSON.
struct Event {
  enum class Type { null, boolean, integer, real, string, key, merge_key, begin_object, begin_list, end };

  Type type = Type::null;
  std::size_t line = 0;
  std::string_view text;     // Of a string or a key, valid during the call.
  std::int64_t integer = 0;  // Also of a boolean.
  double real = 0;

  bool begins() const { return type == Type::begin_object || type == Type::begin_list; }
};

using EventSink = std::function<void(const Event&)>;

// A fault whose line is known, but not yet its file.
class BadLine : public BadInput {
 public:
  BadLine(std::size_t line, const std::string& cause) : BadInput(cause), line_(line) {}
  std::size_t line() const { return line_; }

 private:
  std::size_t line_;
};

}  // namespace allot
