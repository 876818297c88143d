#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "admission/values/labels.h"

namespace allot {

inline constexpr std::string_view group_label = "allot.dev/group";
inline constexpr std::string_view group_size_annotation = "allot.dev/group-size";
inline constexpr std::int32_t max_group_size = 4096;

// A pod's labels in one string, since every cached pod has them. Past `max_bytes` they are unknown.
class PodLabels {
 public:
  static constexpr std::size_t max_bytes = 4096;

  PodLabels() = default;
  explicit PodLabels(const Field& labels);
  explicit PodLabels(const Labels& labels);
  static PodLabels unknown();

  bool are_known() const { return are_known_; }
  std::optional<std::string_view> find(std::string_view key) const;
  // Unknown labels may match anything.
  bool may_match(const LabelSelector& selector) const;
  Labels unpacked() const;

  const std::string& packed() const { return text_; }
  bool operator==(const PodLabels&) const = default;

 private:
  void add(std::string_view key, std::string_view value);

  std::string text_;  // Each key and each value ends in a NUL.
  bool are_known_ = true;
};

// What a pod says of itself that decides which limits bind it, and for how long.
struct PodMarks {
  static constexpr std::int32_t bad_group_size = -1;

  PodLabels labels;
  std::int32_t group_size = 0;  // 0 for a pod that is in no group.
  std::int64_t grace_seconds = 0;
  std::optional<std::int64_t> deadline_seconds;

  bool operator==(const PodMarks&) const = default;
};

// From the text of the annotation, if there is one.
std::int32_t parse_group_size(std::optional<std::string_view> text);

std::uint64_t hash_of(const PodMarks& marks);
inline std::size_t weight_of(const PodMarks& marks) { return marks.labels.packed().size(); }
inline bool interchangeable(const PodMarks& left, const PodMarks& right) { return left == right; }

}  // namespace allot
