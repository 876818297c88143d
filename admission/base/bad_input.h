#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace allot {

// Input that cannot be read. `what()` says where, what was found and what would do.
class BadInput : public std::runtime_error {
 public:
  explicit BadInput(const std::string& message) : std::runtime_error(message) {}
  BadInput(const std::string& message, std::vector<std::string> steps)
      : std::runtime_error(message), steps_(std::move(steps)) {}

  // The keys and indexes from the document's root to the field at fault, so that a file reader can find its line.
  const std::vector<std::string>& steps() const { return steps_; }

 private:
  std::vector<std::string> steps_;
};

}  // namespace allot
