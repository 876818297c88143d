// One page with charts. It has no script, and fetches nothing.

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "admission/base/text.h"
#include "server/commands/usage/page_style.h"
#include "server/commands/usage/report.h"

namespace allot {
namespace {

using Row = UsageReport::Row;

constexpr std::size_t most_cards = 240;
constexpr double chart_height = 100;

std::string as_html_text(std::string_view raw) {
  std::string text;
  for (const char letter : printable(raw)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos)
      text += letter;
    else
      text += fmt::format("&#{};", static_cast<int>(letter));
  }
  return text;
}

std::string element(std::string_view tag, std::string_view its_class, std::string_view text) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, its_class.empty() ? "" : fmt::format(" class=\"{}\"", its_class),
                     as_html_text(text));
}

// A chart is one unit wide for each day.
std::string chart_box(double left, double width, double height) {
  return fmt::format("M{:.2f} {}v-{:.1f}h{:.2f}V{}z", left, chart_height, height, width, chart_height);
}

std::string chart_of(const UsageReport& report, const Row& row) {
  constexpr std::size_t most_spaced_days = 62;
  constexpr double least_gap_width = 0.004;  // Of the chart, so that a gap of seconds can be seen.
  const auto days = static_cast<double>(row.days.size());
  const double margin = row.days.size() <= most_spaced_days ? 0.1 : 0;
  const Milli top = std::max({row.hard.value_or(0), row.total.peak, Milli(1)});
  std::string peaks;
  std::string averages;
  for (std::size_t index = 0; index < row.days.size(); ++index) {
    const auto bar = [&](Milli amount) {
      const double height = std::min(amount / top, 1.0) * chart_height;
      return amount > 0 ? chart_box(static_cast<double>(index) + margin, 1 - 2 * margin, height) : "";
    };
    peaks += bar(row.days[index].peak);
    averages += bar(report.average_of_day(row, index).value_or(0));
  }
  std::string gaps;
  const double day_seconds = report.day(0).seconds();
  for (const UsageReport::Gap& gap : report.gaps)
    if (gap.quota == row.quota)
      gaps += chart_box(Interval{report.period.from, gap.time.from}.seconds() / day_seconds,
                        std::max(gap.time.seconds() / day_seconds, least_gap_width * days), chart_height);
  const std::string hard = row.hard ? fmt::format("M0 {:.1f}H{}", chart_height * (1 - *row.hard / top), days) : "";

  return fmt::format(
      R"(<p class="axis">{}</p><svg viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="{}">)"
      R"(<path class="peak" d="{}"/><path class="average" d="{}"/><path class="gap" d="{}"/><path class="hard" d="{}"/>)"
      R"(</svg><p class="axis">{}{}</p>)",
      as_html_text(readable_amount(row.resource, std::max(row.hard.value_or(0), row.total.peak))), days, chart_height,
      as_html_text("The average and the peak of " + row.resource + " on each day"), peaks, averages, gaps, hard,
      element("span", "", format_day(report.period.from)),
      element("span", "", format_day(report.day(row.days.size() - 1).from)));
}

// `members` are sorted, the largest first.
std::string member_bars(std::string_view resource, std::span<const UsageReport::Member> members, std::size_t most) {
  Milli all = 0;
  for (const UsageReport::Member& member : members) all += member.seconds;
  if (all <= 0) return "";
  std::string items;
  Milli rest = all;
  const auto add = [&](std::string_view name, Milli seconds) {
    items +=
        fmt::format(R"(<li>{}{}<i class="average" style="width:{:.1f}%"></i></li>)", element("span", "name", name),
                    element("span", "soft", readable_hours(resource, seconds) + " · " + part_of_hard(seconds, all)),
                    100 * seconds / all);
    rest -= seconds;
  };
  for (const UsageReport::Member& member : members.first(std::min(most, members.size())))
    add(member.name, member.seconds);
  if (members.size() > most) add(fmt::format("{} more", members.size() - most), std::max(Milli(), rest));
  return R"(<ul class="members" aria-label="Hours by namespace">)" + items + "</ul>";
}

std::string level_card(const UsageReport& report, const Row& row) {
  constexpr std::size_t most_members = 4;
  const auto figure = [&](std::string_view name, std::string_view amount, std::string_view below) {
    return fmt::format("<div><dt>{}</dt><dd>{}{}</dd></div>", name, as_html_text(amount), element("small", "", below));
  };
  const auto against_limit = [&](std::string_view name, Milli amount) {
    const std::string part = part_of_hard(amount, row.hard);
    return figure(name, readable_amount(row.resource, amount), part.empty() ? "" : part + " of limit");
  };
  // A unit goes below its number, so that the three figures fit on one line.
  const std::string hours = readable_hours(row.resource, row.total.seconds);
  const std::size_t number_end = std::min(hours.find(' '), hours.size());
  const std::string figures = figure("Hours", hours.substr(0, number_end), hours.substr(number_end)) +
                              against_limit("Average", row.average()) + against_limit("Peak", row.total.peak);
  return fmt::format("<article class=\"card\">{}<dl>{}</dl>{}{}</article>\n", element("h3", "", row.resource), figures,
                     chart_of(report, row), member_bars(row.resource, row.members, most_members));
}

// One card for each key, which ranks the namespaces.
std::string member_cards(std::span<const Row> rows) {
  constexpr std::size_t most_members = 12;
  std::map<std::string_view, std::map<std::string, Milli>> by_key;
  for (const Row& row : rows) by_key[row.resource][row.ns] += row.total.seconds;
  std::string cards;
  for (const auto& [resource, sums] : by_key) {
    std::vector<UsageReport::Member> members;
    for (const auto& [ns, seconds] : sums) members.push_back({ns, seconds});
    std::stable_sort(members.begin(), members.end(),
                     [](auto& left, auto& right) { return left.seconds > right.seconds; });
    cards +=
        fmt::format("<article class=\"card\">{}{}</article>\n", element("h3", "", "Hours of " + std::string(resource)),
                    member_bars(resource, members, most_members));
  }
  return cards;
}

// A section for each level, or for each quota's members.
std::string sections_of(const UsageReport& report) {
  const bool has_members = report.by == UsageQuery::By::member;
  std::string html;
  std::size_t cards = 0;
  for (auto first = report.rows.begin(); first != report.rows.end();) {
    if (cards >= most_cards)
      return html + element("p", "note", "The table below has the rows that have no chart here.");
    const auto last = std::find_if(first, report.rows.end(), [&](const Row& row) {
      return row.quota != first->quota || (!has_members && row.share != first->share);
    });
    const std::span<const Row> rows(first, last);
    html += element("h2", "", has_members || first->share.empty() ? first->quota : first->quota + " › " + first->share);
    html += R"(<div class="cards">)";
    if (has_members)
      html += member_cards(rows);
    else
      for (const Row& row : rows) html += level_card(report, row);
    html += "</div>\n";
    cards += has_members ? 1 : rows.size();
    first = last;
  }
  return html;
}

std::string table_of(const UsageReport& report) {
  const bool has_members = report.by == UsageQuery::By::member;
  const bool has_shares =
      std::any_of(report.rows.begin(), report.rows.end(), [](auto& row) { return !row.share.empty(); });
  const auto line = [&](std::string_view tag, const Row& names, const std::vector<std::string>& figures,
                        const std::string& hard) {
    std::string cells = element(tag, "", names.quota) + (has_shares ? element(tag, "", names.share) : "") +
                        (has_members ? element(tag, "", names.ns) : "") + element(tag, "", names.resource);
    for (const std::string& figure : figures) cells += element(tag, "number", figure);
    return "<tr>" + cells + (has_members ? "" : element(tag, "number", hard)) + "</tr>\n";
  };
  std::string body;
  for (const Row& row : report.rows)
    body += line("td", row,
                 {readable_hours(row.resource, row.total.seconds), readable_amount(row.resource, row.average()),
                  readable_amount(row.resource, row.total.peak)},
                 row.hard ? readable_amount(row.resource, *row.hard) : "");
  return fmt::format(R"(<h2>All figures</h2><div class="scroll" tabindex="0"><table><thead>{}</thead><tbody>{}</tbody>)"
                     "</table></div>\n",
                     line("th", {"Quota", "Share", "Namespace", "Resource"}, {"Hours", "Average", "Peak"}, "Limit"),
                     body);
}

std::string legend_of(const UsageReport& report) {
  if (report.by == UsageQuery::By::member) return "";
  return fmt::format(R"(<ul class="legend"><li><i class="average"></i>Average of the day</li>)"
                     R"(<li><i class="peak"></i>Peak of the day</li><li><i class="hard"></i>Limit</li>{}</ul>)",
                     report.gaps.empty() ? "" : R"(<li><i class="gap"></i>Gap in the records</li>)");
}

}  // namespace

std::string report_as_html(const UsageReport& report) {
  std::string notes;
  for (const std::vector<std::string>& sentences : {report.say_gaps(), report.notes})
    for (const std::string& sentence : sentences) notes += element("p", "note", sentence);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>Usage from {0}</title>
<style>{1}</style>
</head>
<body><main>
<h1>Usage of quotas</h1>
<p class="soft">From {0}, in UTC. One hour is one core, device or object for one hour.</p>
{2}{3}</main></body>
</html>
)",
                     say_period(report.period), usage_page_style, notes,
                     report.rows.empty() ? "" : legend_of(report) + sections_of(report) + table_of(report));
}

}  // namespace allot
