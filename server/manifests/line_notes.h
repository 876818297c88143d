#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace allot {

// What the lines of a file show and its parser does not pass on.
class LineNotes {
 public:
  void read(std::size_t line, std::string_view text);

  // `helm template` names each document's template in a comment. Gives the last such name before a line, once.
  std::string take_template(std::size_t before_line);

  // " (line 3 has a tab ...)", if a line at or beside an error has a fault that is easy to miss. Otherwise empty.
  std::string hint_near(std::size_t line) const;

 private:
  using ByLine = std::map<std::size_t, std::string>;
  ByLine templates_;
  ByLine pitfalls_;
};

}  // namespace allot
