#include "server/kube/line_splitter.h"

#include <fmt/core.h>

#include "admission/base/bad_input.h"

namespace allot {

bool LineSplitter::feed(std::string_view piece, const OnLine& on_line) {
  while (!piece.empty()) {
    const std::size_t newline = piece.find('\n');
    std::string_view line = piece.substr(0, newline);
    if (unfinished_.size() + line.size() > max_line_bytes_) {
      throw BadInput(fmt::format("a line is longer than the limit of {} bytes", max_line_bytes_));
    }
    if (newline == std::string_view::npos) {
      unfinished_ += line;
      break;
    }
    piece.remove_prefix(newline + 1);

    // Moved out, so that one long line does not keep its memory for the life of the stream.
    std::string joined;
    joined.swap(unfinished_);
    if (!joined.empty()) line = joined.append(line);
    if (!line.empty() && !on_line(line)) return false;
  }
  return true;
}

}  // namespace allot
