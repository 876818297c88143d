#include "quota/view/level_json.h"

namespace allot {
namespace {

constexpr std::size_t values_shown = 10;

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
  out.objects("largest", fullest_values(cap, values_shown), [&](const ValueView& one) {
    out.member("value", one.value);
    out.member("key", one.key);
    out.member("used", one.used.to_string());
    out.member("hard", one.hard.to_string());
  });
}

}  // namespace

void write_holds_and_caps(JsonWriter& out, const LevelView& level, bool with_overrides) {
  out.member_unless_empty("inFlight", level.by_key([](const LineView& line) { return if_any(line.in_flight); }));
  out.member_unless_empty("keptForGroups", level.by_key([](const LineView& line) { return if_any(line.awaited); }));
  if (const ResourceList reserve = level.by_key([](const LineView& line) { return if_any(line.reserve); });
      !reserve.empty())
    out.object("reserve", [&] {
      out.member("amounts", reserve);
      out.member_unless_empty("used", level.by_key([](const LineView& line) { return if_any(line.reserve_in_use()); }));
    });
  if (!level.caps.empty())
    out.objects("perLabel", level.caps, [&](const CapByLabel& cap) { write_cap(out, cap, with_overrides); });
}

}  // namespace allot
