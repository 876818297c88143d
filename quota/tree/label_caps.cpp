#include "quota/tree/label_caps.h"

#include <algorithm>

namespace allot {

const Usage* UsageByValue::find(std::string_view value) const {
  const auto& bucket = buckets_.at(bucket_of(value));
  return bucket ? find_in(*bucket, value) : nullptr;
}

Usage& UsageByValue::open(std::string_view value, std::size_t loads) {
  const std::size_t index = bucket_of(value);
  auto& bucket = buckets_.at(index);
  if (!bucket)
    bucket = std::make_shared<StringMap<Usage>>();
  else if ((lent_ >> index & 1) != 0)
    bucket = std::make_shared<StringMap<Usage>>(*bucket);
  lent_ &= ~(std::uint64_t{1} << index);
  Usage* usage = find_in(*bucket, value);
  return usage != nullptr ? *usage : bucket->emplace(value, Usage(loads)).first->second;
}

void UsageByValue::drop_if_zero(std::string_view value) {
  auto& bucket = buckets_.at(bucket_of(value));
  const auto entry = bucket->find(value);
  if (std::all_of(entry->second.begin(), entry->second.end(), [](const Load& load) { return load.is_zero(); }))
    bucket->erase(entry);
  if (bucket->empty()) bucket.reset();
}

UsageByValue UsageByValue::snapshot() const {
  lent_ = ~std::uint64_t{0};
  return *this;
}

void CapByLabel::add(std::string_view value, const Usage& usage, int sign) {
  if (std::all_of(lines->begin(), lines->end(), [&](const Line& line) { return usage[line.meter].is_zero(); })) return;
  Usage& sums = taken.open(value, lines->size());
  for (std::size_t index = 0; index < sums.size(); ++index) sums[index].add(usage[(*lines)[index].meter], sign);
  taken.drop_if_zero(value);
}

Load CapByLabel::load_of(std::string_view value, std::size_t line) const {
  const Usage* usage = taken.find(value);
  return usage != nullptr ? (*usage)[line] : Load();
}

std::string CapByLabel::say(std::string_view value) const {
  return value == unlabelled ? "no label " + spec->label : spec->label + "=" + std::string(value);
}

}  // namespace allot
