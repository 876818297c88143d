#pragma once

#include <array>
#include <memory>
#include <optional>

#include "admission/base/string_map.h"
#include "admission/policy/quota.h"
#include "quota/tree/usage.h"

namespace allot {

// The value under which all that lacks a label counts. No label can have it.
inline constexpr std::string_view unlabelled = "(none)";

// What each value of a label has taken. A value that has taken nothing is not kept.
class UsageByValue {
 public:
  // Null if it has taken nothing.
  const Usage* find(std::string_view value) const;
  // The entry of a value, with that many loads, to be changed. `drop_if_zero` must follow.
  Usage& open(std::string_view value, std::size_t loads);
  void drop_if_zero(std::string_view value);

  // Calls `visit(const std::string& value, const Usage&)`, in no order.
  void for_each(auto visit) const {
    for (const auto& bucket : buckets_)
      if (bucket)
        for (const auto& [value, usage] : *bucket) visit(value, usage);
  }

  // A copy that never changes, made in a time that does not depend on the number of values. The first write to a bucket
  // afterwards copies that bucket.
  UsageByValue snapshot() const;

 private:
  static constexpr std::size_t bucket_count = 64;
  static std::size_t bucket_of(std::string_view value) { return (StringHash()(value) >> 20) % bucket_count; }

  std::array<std::shared_ptr<StringMap<Usage>>, bucket_count> buckets_;
  mutable std::uint64_t lent_ = 0;  // One bit for each bucket.
};

// One entry of a level's `perLabel`, and what each value has taken.
struct CapByLabel {
  struct Line {
    std::string key;
    std::uint32_t meter = 0;
    std::optional<Quantity> hard;  // Nothing if only overrides name the key.
    StringMap<Quantity> overrides;

    // Null if the value has no limit.
    const Quantity* limit_for(std::string_view value) const {
      const Quantity* overridden = find_in(overrides, value);
      return overridden != nullptr || !hard ? overridden : &*hard;
    }
  };

  const Quota::LabelCap* spec = nullptr;  // In the quota of its level.
  std::shared_ptr<const std::vector<Line>> lines;
  UsageByValue taken;  // With a load for each line.

  // `usage` has a load for each meter.
  void add(std::string_view value, const Usage& usage, int sign);
  Load load_of(std::string_view value, std::size_t line) const;
  // "hub.example.com/user=ann", or "no label hub.example.com/user".
  std::string say(std::string_view value) const;
};

}  // namespace allot
