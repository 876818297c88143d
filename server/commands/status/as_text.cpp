#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "admission/base/text.h"
#include "quota/keys/amount_advice.h"
#include "quota/view/level_json.h"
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

// "requests.cpu=1.5, requests.memory=2Gi".
std::string say_amounts(const ResourceList& amounts) {
  std::vector<std::string> parts;
  for (const auto& [key, amount] : amounts) parts.push_back(key + "=" + readable(amount, {.key = key, .hard = amount}));
  return join(parts, ", ");
}

// The room that is neither used nor free for growth.
std::string say_holds(const LevelView& level, const std::string& whose) {
  const auto amounts = [&](auto amount_of) {
    return say_amounts(level.by_key([&](const LineView& line) { return if_any(std::invoke(amount_of, line)); }));
  };
  std::vector<std::string> sentences;
  if (const std::string reserve = amounts(&LineView::reserve); !reserve.empty()) {
    const std::vector<std::string>& users = level.quota->division.reserve.users;
    const std::string in_use = amounts(&LineView::reserve_in_use);
    sentences.push_back(fmt::format("The reserve{} keeps {} for pods that replace others{}.{}", whose, reserve,
                                    users.empty() ? "" : ", and for " + join_some(users, 3),
                                    in_use.empty() ? "" : " Of that, " + in_use + " is in use."));
  }
  if (const std::string awaited = amounts(&LineView::awaited); !awaited.empty())
    sentences.push_back(fmt::format("Groups{} keep {} for the pods that they still lack.", whose, awaited));
  if (const std::string in_flight = amounts(&LineView::in_flight); !in_flight.empty())
    sentences.push_back(fmt::format("Writes{} that were allowed and are not stored yet hold {}.", whose, in_flight));
  std::string out;
  for (const std::string& sentence : sentences) out += printable(sentence) + "\n";
  return out;
}

std::string say_label_cap(const LevelView& level, const CapView& cap) {
  if (cap.hard.empty()) return "";
  const std::vector<Quota::LabelCap>& specs = level.quota->division.per_label;
  const bool has_overrides = std::any_of(specs.begin(), specs.end(), [&](const Quota::LabelCap& spec) {
    return spec.label == cap.label && !spec.overrides.empty();
  });
  return printable(fmt::format("Each value of the {} label {}{} may use {}{}.", cap.is_of_pods ? "pod" : "namespace",
                               cap.label, level.depth == 0 ? "" : " in " + level.quota->name, say_amounts(cap.hard),
                               has_overrides ? ", unless it has an override" : "")) +
         "\n";
}

std::string say_units(const Quota& root) {
  std::string out;
  for (const Quota::Unit& unit : root.division.units) {
    std::vector<std::string> terms;
    for (const auto& [key, weight, per] : unit.terms)
      terms.push_back(fmt::format("{} for each {}={}", readable(weight, {}), key, per.to_string()));
    out += printable(fmt::format("unit.allot.dev/{} counts {}.", unit.name, join(terms, ", "))) + "\n";
  }
  return out;
}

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
  for (const CapView& cap : quota.label_caps) out += say_label_cap(quota, cap);
  out += say_holds(quota, whose) + say_units(*quota.quota);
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

std::string hours_table(Quotas tree, bool colour) {
  Table table({"HOURS OF", "FOR", "PERIOD", "HARD", "SPENT", "COMMITTED", "LEFT", "RUNS OUT"}, colour);
  for (const Overview::QuotaUsage& level : tree)
    for (const HoursView& budget : level.hours) {
      const auto show = [&](Milli seconds) {
        const Quantity hours = Quantity::parse(hours_text(seconds)).value_or(Quantity());
        return is_in_bytes(QuotaKey(budget.key).summed_resource())
                   ? readable_bytes(hours, Quantity(1, Quantity::Format::binary))
                   : hours_text(seconds);
      };
      const std::optional<WallTime> runs_out = budget.runs_out();
      table.add(
          {budget.key, level.quota->name, std::string(period_name(budget.period)), show(budget.hard),
           show(budget.spent), show(budget.committed), show(budget.left()), runs_out ? format_day(*runs_out) : "-"},
          budget.left() == 0 ? Style::red
          : runs_out         ? Style::yellow
                             : Style::plain);
    }
  return table.render();
}

std::string label_caps_table(Quotas tree, bool colour, bool wide) {
  const std::size_t most = wide ? most_values_shown : 5;
  Table table({"FULLEST BY LABEL", "FOR", "RESOURCE", "HARD", "USED", "USAGE"}, colour);
  for (const Overview::QuotaUsage& level : tree)
    for (const CapView& cap : level.label_caps)
      for (const ValueView& one : std::span(cap.largest).first(std::min(most, cap.largest.size()))) {
        const LineView line{.key = one.key, .hard = one.hard};
        const double part = part_used(one.used, one.hard);
        table.add({cap.label + "=" + one.value, level.quota->name, one.key, readable(one.hard, line),
                   (cap.basis == Basis::at_least ? ">=" : "") + readable(one.used, line),
                   bar(part) + (cap.basis == Basis::reported ? "  (from its status)" : "")},
                  style_of(part));
      }
  return table.render();
}

// Whether a namespace may be able to add less than is free.
bool narrows_room(const Overview::QuotaUsage& level) {
  return !level.label_caps.empty() || std::any_of(level.lines.begin(), level.lines.end(), [](const LineView& line) {
    return line.per_namespace || line.reserve.is_positive() || line.awaited.is_positive();
  });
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
    if (spec.ns.empty() && room.quota == spec.name && (has_tree || narrows_room(quota)))
      terms += printable(fmt::format("Namespace {} can add {}.", overview.ns, say_amounts(room.available))) + "\n";
  }
  return styled(title, Style::bold, colour) + "\n" +
         indented(lines.render() + hours_table(tree, colour) + (has_tree ? tree_table(tree, colour) : "") +
                  users.render() + label_caps_table(tree, colour, wide) + refused.render() + terms);
}

// Keeps the first `most` lines, and says how many more there are.
std::string abridged(const std::string& lines, std::size_t most) {
  std::size_t end = 0;
  for (std::size_t count = 0; count < most && end < lines.size(); ++count) end = lines.find('\n', end) + 1;
  const std::string_view rest = std::string_view(lines).substr(end);
  if (rest.empty()) return lines;
  return fmt::format("{}... and {} more, which -o wide shows\n", lines.substr(0, end),
                     std::count(rest.begin(), rest.end(), '\n'));
}

// One line for each level, with the key that is nearest to its limit.
std::string fullest_block(const Overview& overview, bool colour, std::size_t most) {
  struct Fullest {
    double part = -1;
    std::vector<std::string> cells;
  };
  std::vector<Fullest> levels;
  for (const Overview::QuotaUsage& quota : overview.quotas) {
    Fullest fullest;
    const auto consider = [&](double part, const std::string& key, const std::string& hard, const std::string& used) {
      if (part > fullest.part) fullest = {part, {quota.quota->title(), key, hard, used, bar(part)}};
    };
    for (const LineView& line : quota.lines)
      if (line.hard && line.is_known())
        consider(part_used(line.used, *line.hard), line.key, readable(*line.hard, line), readable(line.used, line));
    for (const HoursView& budget : quota.hours)
      if (const Milli taken = budget.spent + budget.committed; budget.hard > 0)
        consider(taken / budget.hard, "hours of " + budget.key, hours_text(budget.hard), hours_text(taken));
    if (!fullest.cells.empty()) levels.push_back(std::move(fullest));
  }
  if (levels.empty()) return "";
  std::stable_sort(levels.begin(), levels.end(), [](auto& left, auto& right) { return left.part > right.part; });
  Table table({"QUOTA", "RESOURCE", "HARD", "USED", "USAGE"}, colour);
  for (const Fullest& level : std::span(levels).first(std::min(most, levels.size())))
    table.add(level.cells, style_of(level.part));
  return styled(
             levels.size() > most ? fmt::format("The {} fullest of {} quotas", most, levels.size()) : "Fullest quotas",
             Style::bold, colour) +
         "\n" + indented(table.render());
}

std::string ranking_block(const Overview::Ranking& ranking, bool colour) {
  const LineView& line = ranking.line;
  Table table({"HOLDER", "USED", "OF USED", line.hard ? "OF HARD" : ""}, colour);
  for (const auto& [depth, name, used] : ranking.holders)
    table.add({std::string(2 * depth, ' ') + name, readable(used, line), percent(part_used(used, line.used)),
               line.hard ? percent(part_used(used, *line.hard)) : ""});
  const std::string title =
      fmt::format("{} uses {}{}{} of {}", ranking.quota->title(), line.is_known() ? "" : "at least ",
                  readable(line.used, line), line.hard ? "/" + readable(*line.hard, line) : "", line.key);
  return styled(title, Style::bold, colour) + "\n" + indented(table.render());
}

std::string workloads_block(const std::vector<Overview::Blocked>& workloads, const std::string& title,
                            std::size_t most) {
  std::string out;
  for (const Overview::Blocked& workload : workloads)
    for (const std::string& reason : workload.reasons)
      out += printable(fmt::format("{} {}/{}: {}", workload.kind, workload.ns, workload.name, reason)) + "\n";
  return out.empty() ? out : title + "\n" + indented(abridged(out, most));
}

std::string reserve_block(const Overview& overview, bool colour, std::size_t most) {
  if (overview.in_reserve.empty()) return "";
  Table table({"WORKLOAD", "QUOTA", "EXTRA PODS", "THEY USE", "SINCE"}, colour);
  for (const auto& [quota, workload, extra_pods, used, since, is_lasting] : overview.in_reserve)
    table.add(
        {fmt::format("{} {}/{}", workload->kind(), workload->ns, workload->name), quota->name,
         std::to_string(extra_pods), say_amounts(used), format_timestamp(since) + (is_lasting ? " (lasting)" : "")},
        is_lasting ? Style::yellow : Style::plain);
  return styled("Workloads that use a reserve", Style::bold, colour) + "\n" +
         indented(abridged(table.render(), most + 1));
}

std::string uncovered_block(const Overview& overview, bool colour, std::size_t most) {
  if (overview.uncovered.empty()) return "";
  return styled("Namespaces that no quota covers", Style::bold, colour) + "\n" +
         indented(printable(join_some(overview.uncovered, most)) + "\n");
}

std::string nodes_block(const Overview& overview, bool colour, std::size_t most) {
  if (overview.nodes.empty()) return "";
  Table table({"NODE", "DRIVER", "LIMIT", "USED", "USAGE"}, colour);
  for (const auto& [node, driver, used, limit] : overview.nodes) {
    const double part = part_used(Quantity(used), Quantity(limit));
    table.add({node, driver, std::to_string(limit),
               fmt::format("{}{}", overview.nodes_basis == Basis::at_least ? ">=" : "", used), bar(part)},
              style_of(part));
  }
  return styled("Nodes near a volume limit", Style::bold, colour) + "\n" + indented(abridged(table.render(), most + 1));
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

// What is asked of a whole cluster opens with what is worst, and stays about one screen long however large the cluster.
std::string overview_as_text(const Overview& overview, bool colour, bool wide) {
  constexpr std::size_t few = 10;
  const std::size_t most = overview.is_whole_cluster && !wide ? few : std::numeric_limits<std::uint32_t>::max();
  const std::string blocked = workloads_block(overview.blocked, styled("Blocked workloads", Style::red, colour), most);
  std::vector<std::string> blocks;
  std::string notes;
  for (const std::string& note : overview.notes) notes += fmt::format("note: {}\n", printable(note));
  notes = abridged(notes, 2 * most);

  if (overview.rankings) {
    const std::span<const Overview::Ranking> all = *overview.rankings;
    for (const Overview::Ranking& ranking : all.first(std::min(most, all.size())))
      blocks.push_back(ranking_block(ranking, colour));
    if (all.size() > most)
      notes += fmt::format("note: {} more quotas have this key, which -o wide shows.\n", all.size() - most);
  } else {
    if (overview.is_whole_cluster) blocks = {fullest_block(overview, colour, few), blocked};
    const auto is_root = [](const Overview::QuotaUsage& one) { return one.depth == 0; };
    const bool shows_each =
        static_cast<std::size_t>(std::count_if(overview.quotas.begin(), overview.quotas.end(), is_root)) <= most;
    for (auto root = overview.quotas.begin(); shows_each && root != overview.quotas.end();) {
      const auto next = std::find_if(root + 1, overview.quotas.end(), is_root);
      blocks.push_back(quota_block(overview, {std::exchange(root, next), next}, colour, wide));
    }
    if (!shows_each) notes += "note: A name or -n shows one quota in full, and -o wide shows them all.\n";
    blocks.insert(
        blocks.end(),
        {overview.is_whole_cluster ? "" : blocked,
         workloads_block(overview.at_risk, styled("Workloads at risk", Style::yellow, colour), most),
         reserve_block(overview, colour, most),
         workloads_block(overview.not_judged, styled("Workloads with no forecast", Style::yellow, colour), most),
         nodes_block(overview, colour, most), uncovered_block(overview, colour, 2 * most)});
  }
  blocks.push_back(notes);
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace allot
