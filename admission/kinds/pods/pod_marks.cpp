#include "admission/kinds/pods/pod_marks.h"

#include <algorithm>

#include "admission/base/shared.h"
#include "admission/base/text.h"

namespace allot {
namespace {

std::string_view take_word(std::string_view& packed) {
  const std::string_view word = packed.substr(0, packed.find('\0'));
  packed.remove_prefix(word.size() + 1);
  return word;
}

}  // namespace

PodLabels::PodLabels(const Field& labels) {
  std::size_t bytes = 0;
  const auto text_of = [](const Field& value) { return value && value.value()->IsString() ? value.text() : ""; };
  for (const auto& [key, value] : labels.members()) bytes += key.size() + text_of(value).size() + 2;
  if (bytes <= max_bytes) text_.reserve(bytes);
  for (const auto& [key, value] : labels.members()) add(key, text_of(value));
}

PodLabels::PodLabels(const Labels& labels) {
  for (const auto& [key, value] : labels) add(key, value);
}

PodLabels PodLabels::unknown() {
  PodLabels labels;
  labels.are_known_ = false;
  return labels;
}

void PodLabels::add(std::string_view key, std::string_view value) {
  const bool can_be_packed = key.find('\0') == key.npos && value.find('\0') == value.npos;
  if (!can_be_packed || text_.size() + key.size() + value.size() + 2 > max_bytes) *this = unknown();
  if (are_known_) text_.append(key).append(1, '\0').append(value).append(1, '\0');
}

std::optional<std::string_view> PodLabels::find(std::string_view key) const {
  for (std::string_view rest = text_; !rest.empty();) {
    const bool is_it = take_word(rest) == key;
    const std::string_view value = take_word(rest);
    if (is_it) return value;
  }
  return std::nullopt;
}

bool PodLabels::may_match(const LabelSelector& selector) const {
  return !are_known_ || std::all_of(selector.requirements.begin(), selector.requirements.end(),
                                    [&](const Requirement& one) { return one.matches(find(one.key)); });
}

Labels PodLabels::unpacked() const {
  Labels labels;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view key = take_word(rest);
    set_label(labels, key, take_word(rest));
  }
  return labels;
}

std::int32_t parse_group_size(std::optional<std::string_view> text) {
  if (!text) return 0;
  const std::int32_t size = parse_whole<std::int32_t>(*text).value_or(0);
  return size >= 1 && size <= max_group_size ? size : PodMarks::bad_group_size;
}

std::uint64_t hash_of(const PodMarks& marks) {
  return mix_hash(static_cast<std::uint64_t>(marks.deadline_seconds.value_or(0)), marks.labels.packed());
}

}  // namespace allot
