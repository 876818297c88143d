#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

// Whether standard output is a terminal whose user wants colour.
bool wants_colour();

// A line on standard error, if that is a terminal, once a second has passed. It is wiped at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { write(""); }

  void set(std::string text) { text_ = std::move(text); }
  // Call it a few times a second.
  void show();

 private:
  void write(const std::string& line);

  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::string text_;
  bool is_shown_ = false;
};

// To standard output. Throws BadInput if not all of it can be written.
void print_report(std::string_view text);

enum class Style { plain, bold, red, yellow };

// `text` made printable, and coloured if `colour` is set.
std::string styled(std::string_view text, Style style, bool colour);

// Columns aligned as kubectl aligns them.
class Table {
 public:
  Table(std::vector<std::string> heading, bool colour) : colour_(colour) { add(std::move(heading), Style::bold); }

  void add(std::vector<std::string> cells, Style style = Style::plain);

  // Empty if there is nothing but the heading.
  std::string render() const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Style style;
  };

  bool colour_;
  std::vector<Row> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace allot
