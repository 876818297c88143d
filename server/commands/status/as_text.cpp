#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "admission/base/text.h"
#include "quota/keys/amount_advice.h"
#include "server/commands/status/overview.h"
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

// Cores and counts are exact.
std::string readable(const Quantity& amount, const LineView& line) {
  if (is_in_bytes(QuotaKey(line.key).summed_resource()))
    return readable_bytes(amount, line.hard.value_or(line.floor.is_positive() ? line.floor : line.used));
  const double number = amount.to_double();
  return number < 1 || number > 1e12 ? amount.to_string() : decimal(number, 3);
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

void add_line(Table& table, const LineView& line) {
  if (!line.hard) return;
  const std::string& key = line.key;
  const std::string hard = readable(*line.hard, line);
  const std::string used = readable(line.used, line);
  if (line.basis == Basis::no_effect) return table.add({key, hard, "-", "-", "has no effect"});
  if (line.basis == Basis::at_least)
    return table.add({key, hard, line.used.is_zero() ? "?" : ">=" + used, "?", "you may not see all that counts"});
  const double part = part_used(line.used, *line.hard);
  std::string usage = line.hard->is_zero() && line.used.is_zero() ? "none allowed" : bar(part);
  if (line.used > *line.hard) usage += "  over by " + readable(line.used - *line.hard, line);
  if (line.basis == Basis::reported) usage += "  (from its status)";
  table.add({key, hard, used, readable(line.free(), line), usage}, style_of(part));
}

using Quotas = std::span<const Overview::QuotaUsage>;

std::string say_terms(const Overview::QuotaUsage& quota, bool colour, bool wide) {
  std::string out;
  if (const auto& enforced = quota.enforced; enforced && quota.depth == 0) {
    const bool is_true = enforced->status == "True";
    std::string line = fmt::format("Enforced: {}{}", enforced->status, is_true ? "" : " (" + enforced->reason + ")");
    if (!enforced->mode.empty()) line += ". Mode: " + enforced->mode;
    if (!enforced->exempt.empty()) line += ". Exempt: " + enforced->exempt;
    out += styled(line + (is_true && !wide ? "." : ". " + enforced->message), is_true ? Style::plain : Style::yellow,
                  colour) +
           "\n";
  }
  const std::string whose = quota.depth == 0 ? "" : " of " + quota.quota->name;
  std::vector<std::string> caps;
  for (const LineView& line : quota.lines)
    if (line.per_namespace) caps.push_back(line.key + "=" + readable(*line.per_namespace, line));
  if (!caps.empty()) out += printable(fmt::format("Each namespace{} may use {}.", whose, join(caps, ", "))) + "\n";
  for (const Quota::Raise& raise : quota.raises) {
    std::vector<std::string> amounts;
    for (const auto& [key, amount] : raise.by) amounts.push_back(key + "=" + amount.to_string());
    out +=
        printable(fmt::format("The limit{} is raised by {} until {}{}.", whose, join(amounts, ", "),
                              format_timestamp(raise.until), raise.reason.empty() ? "" : " (" + raise.reason + ")")) +
        "\n";
  }
  return out;
}

// "|  `- vision", by whether more siblings follow at each depth.
std::string branch(Quotas tree, std::size_t index) {
  std::string out;
  for (std::size_t depth = 1; depth <= tree[index].depth; ++depth) {
    const auto next = std::find_if(tree.begin() + static_cast<std::ptrdiff_t>(index) + 1, tree.end(),
                                   [&](auto& one) { return one.depth <= depth; });
    const bool has_more = next != tree.end() && next->depth == depth;
    out += depth == tree[index].depth ? (has_more ? "|- " : "`- ") : has_more ? "|  " : "   ";
  }
  return out + tree[index].quota->name;
}

std::string tree_table(Quotas tree, bool colour) {
  Table table({"TREE", "RESOURCE", "HARD", "FLOOR", "USED", "HELD", "AVAILABLE"}, colour);
  for (std::size_t index = 0; index < tree.size(); ++index) {
    std::string name = branch(tree, index);
    if (tree[index].lines.empty()) table.add({name, "-", "-", "-", "-", "-", "-"});
    for (const LineView& line : tree[index].lines) {
      const auto show = [&](const std::optional<Quantity>& amount) { return amount ? readable(*amount, line) : "-"; };
      const auto figure = [&](const std::optional<Quantity>& amount) { return line.is_known() ? show(amount) : "?"; };
      table.add({std::exchange(name, ""), line.key, show(line.hard), line.floor.is_positive() ? show(line.floor) : "-",
                 figure(line.used), figure(line.held()), figure(line.available)},
                line.available && line.available->is_zero() ? Style::yellow : Style::plain);
    }
  }
  return table.render();
}

// A quota, with its shares.
std::string quota_block(const Overview& overview, Quotas tree, bool colour, bool wide) {
  const Overview::QuotaUsage& quota = tree.front();
  const Quota& spec = *quota.quota;
  const std::vector<std::string> scopes = say_scopes(spec);
  const std::string title = spec.title() + (scopes.empty() ? "" : ", for " + join(scopes, " and "));
  Table lines({"RESOURCE", "HARD", "USED", "FREE", "USAGE"}, colour);
  for (const LineView& line : quota.lines) add_line(lines, line);
  // An AppliedQuota names shares too, by what they hold.
  const bool has_shares = std::any_of(quota.holders.begin(), quota.holders.end(), std::mem_fn(&Holder::is_share));
  Table users({has_shares        ? "LARGEST HOLDERS"
               : spec.ns.empty() ? "LARGEST NAMESPACES"
                                 : "LARGEST USERS",
               "MOSTLY", "OF HARD", wide ? "ALL THAT IT USES" : ""},
              colour);
  for (const Holder& user : quota.holders) {
    const auto say = [&](const LineView& line) { return line.key + "=" + readable(quota.used_by(user, line), line); };
    std::vector<std::string> all;
    for (const LineView& line : quota.lines)
      if (wide && quota.used_by(user, line).is_positive()) all.push_back(say(line));
    const LineView& main = quota.main_line(user);
    users.add({user.name, say(main), main.hard ? percent(quota.largest_part(user)) : "-", join(all, " ")});
  }

  std::string terms;
  Table refused({"WOULD BE REFUSED", "BY", "RESOURCE", "TIMES", "LAST"}, colour);
  for (const Overview::QuotaUsage& level : tree) {
    terms += say_terms(level, colour, wide);
    for (const WouldRefuse& one : level.would_refuse)
      refused.add({one.ns + " " + one.workload, level.quota->name, one.key, std::to_string(one.count),
                   format_timestamp(one.last)},
                  Style::yellow);
  }
  const bool has_tree =
      tree.size() > 1 || spec.is_share() ||
      std::any_of(quota.lines.begin(), quota.lines.end(), [](auto& line) { return line.kept.is_positive(); });
  for (const Overview::Room& room : overview.rooms) {
    if (!spec.ns.empty() || room.quota != spec.name || (!has_tree && terms.find("Each namespace") == std::string::npos))
      continue;
    std::vector<std::string> amounts;
    for (const auto& [key, amount] : room.available)
      amounts.push_back(key + "=" + readable(amount, {.key = key, .hard = amount}));
    terms += printable(fmt::format("Namespace {} can add {}.", overview.ns, join(amounts, ", "))) + "\n";
  }
  return styled(title, Style::bold, colour) + "\n" +
         indented(lines.render() + (has_tree ? tree_table(tree, colour) : "") + users.render() + refused.render() +
                  terms);
}

std::string workloads_block(const std::vector<Overview::Blocked>& workloads, const std::string& title) {
  std::string out;
  for (const Overview::Blocked& workload : workloads)
    for (const std::string& reason : workload.reasons)
      out += printable(fmt::format("{} {}/{}: {}", workload.kind, workload.ns, workload.name, reason)) + "\n";
  return out.empty() ? out : title + "\n" + indented(out);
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

std::vector<std::string> say_scopes(const Quota& quota) {
  std::vector<std::string> scopes;
  for (const Requirement& scope : quota.scopes) {
    const std::string values = scope.values.empty() ? "" : fmt::format(" ({})", join(scope.values, ", "));
    scopes.push_back(scope.op == Requirement::Operator::exists
                         ? scope.key
                         : fmt::format("{} {}{}", scope.key, scope.operator_name(), values));
  }
  return scopes;
}

std::string overview_as_text(const Overview& overview, bool colour, bool wide) {
  std::vector<std::string> blocks;
  for (auto root = overview.quotas.begin(); root != overview.quotas.end();) {
    const auto next = std::find_if(root + 1, overview.quotas.end(), [](auto& one) { return one.depth == 0; });
    blocks.push_back(quota_block(overview, {std::exchange(root, next), next}, colour, wide));
  }
  blocks.insert(blocks.end(), {workloads_block(overview.blocked, styled("Blocked workloads", Style::red, colour)),
                               workloads_block(overview.at_risk, styled("Workloads at risk", Style::yellow, colour)),
                               nodes_block(overview, colour), ""});
  for (const std::string& note : overview.notes) blocks.back() += fmt::format("note: {}\n", printable(note));
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace allot
