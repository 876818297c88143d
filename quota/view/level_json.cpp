#include "quota/view/level_json.h"

namespace allot {
namespace {

void write_cap(JsonWriter& out, const CapByLabel& cap, bool with_overrides) {
  out.member(cap.spec->is_of_pods ? "pod" : "namespace", cap.spec->label);
  const auto write_limits = [&](std::string_view name, auto limit_of) {
    out.object(name, [&] {
      for (const CapByLabel::Line& line : *cap.lines)
        if (const Quantity* limit = limit_of(line)) out.member(line.key, limit->to_string());
    });
  };
  write_limits("hard", [](const CapByLabel::Line& line) { return line.hard ? &*line.hard : nullptr; });
  if (with_overrides && !cap.spec->overrides.empty())
    out.object("overrides", [&] {
      for (const auto& entry : cap.spec->overrides)
        write_limits(entry.first, [&](const CapByLabel::Line& line) { return find_in(line.overrides, entry.first); });
    });
  out.member("unlabelled", cap.spec->refuses_unlabelled ? "Refuse" : "Together");
  write_largest_values(out, fullest_values(cap, most_values_shown));
}

}  // namespace

void write_largest_values(JsonWriter& out, const std::vector<ValueView>& values) {
  out.objects("largest", values, [&](const ValueView& one) {
    out.member("value", one.value);
    out.member("key", one.key);
    out.member("used", one.used.to_string());
    out.member("hard", one.hard.to_string());
  });
}

void write_units(JsonWriter& out, const Quota& root) {
  if (root.division.units.empty()) return;
  out.object("units", [&] {
    for (const Quota::Unit& unit : root.division.units)
      out.objects(unit.name, unit.terms, [&](const Quota::Unit::Term& term) {
        out.member("key", term.key);
        out.member("weight", term.weight.to_string());
        out.member("per", term.per.to_string());
      });
  });
}

void write_holds(JsonWriter& out, const LevelView& level) {
  out.member_unless_empty("inFlight", level.by_key([](const LineView& line) { return if_any(line.in_flight); }));
  out.member_unless_empty("keptForGroups", level.by_key([](const LineView& line) { return if_any(line.awaited); }));
  if (const ResourceList reserve = level.by_key([](const LineView& line) { return if_any(line.reserve); });
      !reserve.empty())
    out.object("reserve", [&] {
      out.member("amounts", reserve);
      out.member_unless_empty("used", level.by_key([](const LineView& line) { return if_any(line.reserve_in_use()); }));
    });
}

void write_holds_and_caps(JsonWriter& out, const LevelView& level, bool with_overrides) {
  write_holds(out, level);
  if (!level.caps.empty())
    out.objects("perLabel", level.caps, [&](const CapByLabel& cap) { write_cap(out, cap, with_overrides); });
}

}  // namespace allot
