#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace allot {

// Whether standard output is a terminal whose user wants colour.
bool wants_colour();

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
