#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "admission/base/text.h"
#include "quota/advice/amounts.h"
#include "server/status/overview.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

using Basis = Overview::Basis;

constexpr int bar_cells = 20;

std::string decimal(double number, int places) {
  std::string text = fmt::format("{:.{}f}", number, places);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// Bytes take the largest unit that they fill, of the family in which the limit is written. Cores and counts are exact.
std::string readable(const Quantity& amount, const Overview::Line& line) {
  constexpr std::array<std::string_view, 7> units{"", "K", "M", "G", "T", "P", "E"};
  double number = amount.to_double();
  if (!is_in_bytes(measured_resource(line.meter)))
    return number < 1 || number > 1e12 ? amount.to_string() : decimal(number, 3);
  if (number < 1 || number > 1e21) return amount.to_string();
  const bool binary = line.hard.format() == Quantity::Format::binary || line.hard.is_zero();
  const double step = binary ? 1024 : 1000;
  std::size_t unit = 0;
  for (; number >= step && unit + 1 < units.size(); ++unit) number /= step;
  return fmt::format("{}{}{}", decimal(number, 2), !binary && unit == 1 ? "k" : units.at(unit),
                     binary && unit > 0 ? "i" : "");
}

// Only what is full shows as 100%, and only what is unused as 0%.
std::string percent(double part) {
  if (part > 9.99) return ">999%";
  if (part > 0 && part < 0.01) return "<1%";
  return fmt::format("{:.0f}%", part < 1 ? std::min(std::round(part * 100), 99.0) : part * 100);
}

std::string bar(double part) {
  const double cells = std::round(std::min(part, 1.0) * bar_cells);
  const int filled =
      part <= 0 || part >= 1 ? static_cast<int>(cells) : std::clamp(static_cast<int>(cells), 1, bar_cells - 1);
  return fmt::format("[{}{}] {:>4}", std::string(filled, '#'), std::string(bar_cells - filled, '.'), percent(part));
}

Style style_of(double part) { return part >= 1 ? Style::red : part >= near_limit ? Style::yellow : Style::plain; }

std::string indented(std::string_view lines) {
  std::string out;
  for (const char letter : lines) {
    if (out.empty() || out.back() == '\n') out += "  ";
    out += letter;
  }
  return out;
}

void add_line(Table& table, const Overview::Line& line) {
  const std::string& key = line.meter.key;
  const std::string hard = readable(line.hard, line);
  const std::string used = readable(line.used, line);
  if (line.basis == Basis::no_effect) return table.add({key, hard, "-", "-", "has no effect"});
  if (line.basis == Basis::at_least)
    return table.add({key, hard, line.used.is_zero() ? "?" : ">=" + used, "?", "you may not see all that counts"});
  const double part = part_used(line.used, line.hard);
  std::string usage = line.hard.is_zero() && line.used.is_zero() ? "none allowed" : bar(part);
  if (line.used > line.hard) usage += "  over by " + readable(line.used - line.hard, line);
  if (line.basis == Basis::reported) usage += "  (from its status)";
  table.add({key, hard, used, readable(line.free(), line), usage}, style_of(part));
}

std::string quota_block(const Overview::QuotaUsage& quota, bool colour) {
  std::string title = fmt::format("{} {}", quota.kind, qualified_name(quota.ns, quota.name));
  if (!quota.scopes.empty()) title += ", for " + join(quota.scopes, " and ");
  Table lines({"RESOURCE", "HARD", "USED", "FREE", "USAGE"}, colour);
  for (const Overview::Line& line : quota.lines) add_line(lines, line);
  Table users({quota.ns.empty() ? "LARGEST NAMESPACES" : "LARGEST USERS", "MOSTLY", "OF HARD"}, colour);
  for (const Overview::User& user : quota.users) {
    const Overview::Line& line = quota.lines[user.main_line];
    const Quantity& used = user.used[user.main_line];
    users.add(
        {user.name, fmt::format("{}={}", line.meter.key, readable(used, line)), percent(part_used(used, line.hard))});
  }
  return styled(title, Style::bold, colour) + "\n" + indented(lines.render() + users.render());
}

std::string blocked_block(const Overview& overview, bool colour) {
  std::string out;
  for (const Overview::Blocked& workload : overview.blocked)
    for (const std::string& reason : workload.reasons)
      out += printable(fmt::format("{} {}/{}: {}", workload.kind, workload.ns, workload.name, reason)) + "\n";
  return out.empty() ? out : styled("Blocked workloads", Style::red, colour) + "\n" + indented(out);
}

std::string nodes_block(const Overview& overview, bool colour) {
  if (overview.nodes.empty()) return "";
  Table table({"NODE", "DRIVER", "LIMIT", "USED", "USAGE"}, colour);
  for (const auto& [node, driver, used, limit] : overview.nodes) {
    const double part = part_used(Quantity(used), Quantity(limit));
    table.add({node, driver, std::to_string(limit),
               fmt::format("{}{}", overview.nodes_basis == Basis::at_least ? ">=" : "", used), bar(part)},
              style_of(part));
  }
  return styled("Nodes near a volume limit", Style::bold, colour) + "\n" + indented(table.render());
}

}  // namespace

std::string overview_as_text(const Overview& overview, bool colour) {
  std::vector<std::string> blocks;
  for (const Overview::QuotaUsage& quota : overview.quotas) blocks.push_back(quota_block(quota, colour));
  blocks.insert(blocks.end(), {blocked_block(overview, colour), nodes_block(overview, colour), ""});
  for (const std::string& note : overview.notes) blocks.back() += fmt::format("note: {}\n", printable(note));
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace allot
