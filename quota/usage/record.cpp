#include "quota/usage/record.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cmath>
#include <span>

#include "admission/base/text.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

constexpr std::size_t most_days = 31;
// Lists that are not rows stay in the head, so they are bounded.
constexpr std::size_t most_gaps = 1000;

void write_row_key(JsonWriter& out, const RowKey& key) {
  out.member_unless_empty("share", *key.share);
  out.member_unless_empty("namespace", *key.ns);
  out.member("resource", *key.resource);
}

void write_interval(JsonWriter& out, const Interval& interval) {
  out.member("from", format_timestamp(interval.from));
  out.member("until", format_timestamp(interval.until));
}

// One item of `rows`, `promises` or `surcharges`, as JSON.
struct RecordItem {
  std::string_view list;
  std::string json;
};

std::vector<RecordItem> items_of(const UsageMonth& month) {
  std::vector<RecordItem> items;
  const auto add = [&](std::string_view list, const RowKey& key, auto write_rest) {
    items.push_back({list, json_object([&](JsonWriter& out) {
                       write_row_key(out, key);
                       write_rest(out);
                     })});
  };
  for (const auto& entry : month.promises)
    add("promises", entry.first, [&](JsonWriter& out) {
      out.member("committed", milli_text(entry.second.committed));
      out.member("rate", milli_text(entry.second.rate));
      out.member("lease", milli_text(entry.second.lease));
      out.member("bounded", entry.second.is_bounded);
    });
  for (const Surcharge& surcharge : month.surcharges)
    add("surcharges", surcharge.key, [&](JsonWriter& out) {
      out.member("time", format_timestamp(surcharge.time));
      out.member("seconds", milli_text(surcharge.seconds));
    });
  for (const auto& entry : month.rows)
    add("rows", entry.first, [&](JsonWriter& out) {
      const UsageRow& row = entry.second;
      const auto write_each = [&](std::string_view name, Milli Cell::*part) {
        out.array(name, [&] {
          for (const Cell& cell : row.cells) out.value(milli_text(cell.*part));
        });
      };
      if (row.hard) out.member("hard", milli_text(*row.hard));
      write_each("seconds", &Cell::seconds);
      write_each("peaks", &Cell::peak);
    });
  return items;
}

// Past the bound, the earliest gaps become one that spans them.
std::vector<Interval> bounded_gaps(std::vector<Interval> gaps) {
  if (gaps.size() <= most_gaps) return gaps;
  const WallTime first = gaps.front().from;
  gaps.erase(gaps.begin(), gaps.end() - most_gaps);
  gaps.front().from = first;
  return gaps;
}

// `part_name` is empty for the head.
std::string write_object(const UsageMonth& month, const std::string& part_name, std::span<const RecordItem> items,
                         const std::vector<std::string>& parts) {
  const std::string head_name = record_name(month.quota, month.start);
  const bool is_head = part_name.empty();
  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", "allot.dev/v1alpha1");
    out.member("kind", "UsageRecord");
    out.object("metadata", [&] {
      out.member("name", is_head ? head_name : part_name);
      if (is_head) out.member_unless_empty("resourceVersion", month.resource_version);
      out.object("labels", [&] { out.member(month_label, format_month(month.start)); });
      if (!is_head) out.object("annotations", [&] { out.member(part_of_annotation, head_name); });
    });
    out.object("spec", [&] {
      out.member("version", usage_record_version);
      out.member("quota", month.quota);
      out.member("month", format_month(month.start));
      write_interval(out, month.counted);
      if (!is_head) out.member("partOf", head_name);
      if (!parts.empty()) out.values("parts", parts);
      if (is_head && !month.gaps.empty())
        out.objects("gaps", bounded_gaps(month.gaps), [&](const Interval& gap) { write_interval(out, gap); });
      for (auto item = items.begin(); item != items.end();) {
        const std::string_view list = item->list;
        out.array(list, [&] {
          for (; item != items.end() && item->list == list; ++item) out.raw(item->json);
        });
      }
    });
  });
}

WallTime read_time(const Field& field) {
  field.required_text();
  return *read_timestamp(field);
}

Interval read_interval(const Field& field, const Interval& month) {
  const Interval interval{read_time(field["from"]), read_time(field["until"])};
  if (interval.until < interval.from || interval.from < month.from || interval.until > month.until)
    field["until"].fail("must follow `from`, and both must lie in the record's month");
  return interval;
}

RowKey read_row_key(const Field& item) {
  return RowKey::from({item["share"].text(), item["namespace"].text(), item["resource"].required_text()});
}

UsageRow read_row(const Field& item, std::size_t most_cells) {
  UsageRow row;
  if (item["hard"]) row.hard = read_milli(item["hard"]);
  const std::size_t count = item["seconds"].items().size();
  if (count > most_cells || item["peaks"].items().size() != count)
    item["seconds"].fail(fmt::format("must have as many entries as `peaks`, and at most {}", most_cells));
  row.cells.reserve(count);
  for (const Field seconds : item["seconds"].items()) row.cells.push_back({read_milli(seconds)});
  auto cell = row.cells.begin();
  for (const Field peak : item["peaks"].items()) (cell++)->peak = read_milli(peak);
  return row;
}

UsageMonth read_month(const Field& object) {
  const Field spec = object["spec"];
  if (const auto version = spec["version"].integer(); version != usage_record_version)
    spec["version"].fail(fmt::format("is {}, and this allot reads only version {}",
                                     version ? std::to_string(*version) : "missing", usage_record_version));
  const std::optional<WallTime> start = parse_month(spec["month"].required_text());
  if (!start) spec["month"].fail(in_quotes(spec["month"].text()) + " is not a month like 2026-12");
  UsageMonth month{.quota = std::string(spec["quota"].required_text()), .start = *start};
  month.counted = read_interval(spec, month.whole());
  month.resource_version = object["metadata"]["resourceVersion"].text();
  month.parts = spec["parts"].strings();
  for (const Field gap : spec["gaps"].items()) month.gaps.push_back(read_interval(gap, month.whole()));
  for (const Field item : spec["rows"].items()) {
    const RowKey key = read_row_key(item);
    if (!month.rows.emplace(key, read_row(item, key.is_level() ? most_days : 1)).second) item.fail("is there twice");
  }
  for (const Field item : spec["promises"].items())
    month.promises[read_row_key(item)] = {read_milli(item["committed"]), read_milli(item["rate"]),
                                          read_milli(item["lease"]), item["bounded"].boolean().value_or(false)};
  for (const Field item : spec["surcharges"].items())
    month.surcharges.push_back({read_row_key(item), read_time(item["time"]), read_milli(item["seconds"])});
  return month;
}

std::string say_unreadable(std::string_view name, std::string_view cause) {
  return fmt::format("UsageRecord {} cannot be read: {}", printable(name, max_name_bytes), cause);
}

}  // namespace

std::string milli_text(Milli amount) {
  std::string text = fmt::format("{:.3f}", std::max(Milli(), amount) / milli_per_unit);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Milli read_milli(const Field& field) {
  constexpr double most = 1e60;
  const auto number = parse_whole<double>(field.required_text());
  if (!number || !(*number >= 0 && *number < most)) field.fail(in_quotes(field.text()) + " is not an amount");
  return std::round(*number * milli_per_unit);
}

std::string record_name(std::string_view quota, WallTime month) {
  constexpr std::size_t longest_stem = 200;  // It leaves room for a hash, the month and the suffix of a part.
  if (quota.size() <= longest_stem) return fmt::format("{}.{}", quota, format_month(month));
  boost::crc_32_type hash;
  hash.process_bytes(quota.data(), quota.size());
  return fmt::format("{}{:08x}.{}", quota.substr(0, longest_stem), hash.checksum(), format_month(month));
}

RecordObjects write_record(const UsageMonth& month, std::uint32_t attempt) {
  const std::vector<RecordItem> items = items_of(month);
  std::vector<std::span<const RecordItem>> runs;
  std::size_t first = 0;
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (bytes + items[index].json.size() > record_part_bytes) {
      runs.push_back(std::span(items).subspan(first, index - first));
      first = index;
      bytes = 0;
    }
    bytes += items[index].json.size();
  }
  runs.push_back(std::span(items).subspan(first));

  RecordObjects objects;
  for (std::size_t run = 1; run < runs.size(); ++run) {
    objects.part_names.push_back(fmt::format("{}.{:08x}p{}", record_name(month.quota, month.start), attempt, run));
    objects.parts.push_back(write_object(month, objects.part_names.back(), runs[run], {}));
  }
  objects.head = write_object(month, "", runs.front(), objects.part_names);
  return objects;
}

std::vector<std::string> RecordReader::add(const Field& object) {
  const std::string name(object["metadata"]["name"].required_text());
  try {
    UsageMonth month = read_month(object);
    const bool is_head = !object["spec"]["partOf"];
    if (const std::string proper = record_name(month.quota, month.start); is_head && name != proper)
      object["metadata"]["name"].fail("must be " + printable(proper) + ", by its quota and its month");
    return (is_head ? heads_ : parts_).insert_or_assign(name, std::move(month)).first->second.parts;
  } catch (const BadInput& fault) {
    faults_.push_back(say_unreadable(name, fault.what()));
    return {};
  }
}

RecordReader::Result RecordReader::finish() && {
  Result result{.faults = std::move(faults_)};
  for (auto& [name, month] : heads_) {
    const auto missing = std::find_if(month.parts.begin(), month.parts.end(),
                                      [&](const std::string& part) { return !parts_.contains(part); });
    if (missing != month.parts.end()) {
      result.faults.push_back(say_unreadable(name, "its part " + in_quotes(*missing) + " is missing"));
      continue;
    }
    for (const std::string& part_name : month.parts) {
      UsageMonth& part = parts_.at(part_name);
      month.rows.merge(part.rows);
      month.promises.merge(part.promises);
      for (Surcharge& surcharge : std::exchange(part.surcharges, {})) month.surcharges.push_back(std::move(surcharge));
    }
    result.months.push_back(std::move(month));
  }
  std::sort(result.months.begin(), result.months.end(), [](const UsageMonth& left, const UsageMonth& right) {
    return std::tie(left.quota, left.start) < std::tie(right.quota, right.start);
  });
  return result;
}

}  // namespace allot
