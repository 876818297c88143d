#include "server/system/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "admission/base/bad_input.h"
#include "admission/base/text.h"

namespace allot {
namespace {

constexpr std::size_t max_cell_bytes = 320;
constexpr std::size_t gap = 3;

std::size_t characters(std::string_view text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::string coloured(std::string text, Style style, bool colour) {
  if (!colour || style == Style::plain) return text;
  return (style == Style::bold ? "\033[1m" : style == Style::red ? "\033[31m" : "\033[33m") + text + "\033[0m";
}

}  // namespace

bool wants_colour() {
  const char* const refusal = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) == 1 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void ProgressLine::show() {
  const auto passed = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - began_).count();
  if (passed > 0 && isatty(STDERR_FILENO) == 1) write(printable(text_, 70) + " (" + std::to_string(passed) + " s)");
}

void ProgressLine::write(const std::string& line) {
  if (std::exchange(is_shown_, !line.empty()) || is_shown_) std::fputs(("\r\033[K" + line).c_str(), stderr);
}

void print_report(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw BadInput(std::string("cannot write the report: ") + std::strerror(errno));
}

std::string styled(std::string_view text, Style style, bool colour) { return coloured(printable(text), style, colour); }

void Table::add(std::vector<std::string> cells, Style style) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = printable(cells[column], max_cell_bytes);
    widths_[column] = std::max(widths_[column], characters(cells[column]));
  }
  rows_.push_back({std::move(cells), style});
}

std::string Table::render() const {
  std::string out;
  if (rows_.size() == 1) return out;
  for (const Row& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      line.append(row.cells[column]).append(widths_[column] + gap - characters(row.cells[column]), ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    out.append(coloured(std::move(line), row.style, colour_)).push_back('\n');
  }
  return out;
}

}  // namespace allot
