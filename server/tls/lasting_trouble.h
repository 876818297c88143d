#pragma once

#include <string>

namespace allot {

// Picks the failures of a poll that deserve a log line: each cause once, and only when it is met twice in a row, since
// two files cannot be replaced in one step.
class LastingTrouble {
 public:
  bool is_news(const std::string& cause) {
    times_ = cause == cause_ ? times_ + 1 : 1;
    cause_ = cause;
    return times_ == 2;
  }

  void clear() { cause_.clear(); }

 private:
  std::string cause_;
  long times_ = 0;
};

}  // namespace allot
