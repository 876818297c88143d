#include "admission/values/resource_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>

#include "admission/base/text.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

bool by_name(const ResourceList::Entry& left, const ResourceList::Entry& right) { return left.name < right.name; }

// An unquoted amount, as kubectl would send it.
std::string number_text(const rapidjson::Value& number) {
  if (number.IsInt64()) return std::to_string(number.GetInt64());
  if (number.IsUint64()) return std::to_string(number.GetUint64());
  const double size = std::abs(number.GetDouble());
  const auto style =
      size != 0 && (size < 1e-6 || size >= 1e21) ? std::chars_format::scientific : std::chars_format::fixed;
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number.GetDouble(), style).ptr};
}

Quantity parse_amount(const Field& field, std::string_view text) {
  auto quantity = Quantity::parse(text);
  if (!quantity) {
    const bool is_long = text.size() > Quantity::max_text_bytes || text.find_first_of("eE") < text.size() - 1;
    field.fail(fmt::format("{} is not a quantity (write it like 500m, 2G or 2Gi{})", in_quotes(text),
                           is_long ? fmt::format(", in at most {} characters and with an exponent of at most {}",
                                                 Quantity::max_text_bytes, Quantity::max_exponent)
                                   : ""));
  }
  if (quantity->is_negative()) field.fail(fmt::format("{} must be greater than or equal to 0", in_quotes(text)));
  return std::move(*quantity);
}

}  // namespace

ResourceList::ResourceList(std::vector<Entry> entries) : entries_(std::move(entries)) {
  if (std::adjacent_find(begin(), end(), std::not_fn(by_name)) == end()) return;
  std::reverse(entries_.begin(), entries_.end());
  std::stable_sort(entries_.begin(), entries_.end(), by_name);
  entries_.erase(std::unique(entries_.begin(), entries_.end(), std::not_fn(by_name)), end());
}

const Quantity* ResourceList::search(std::string_view name) const {
  const auto found = std::partition_point(begin(), end(), [&](const Entry& entry) { return entry.name < name; });
  return found != end() && found->name == name ? &found->amount : nullptr;
}

template <class Combine>
void ResourceList::merge(const ResourceList& other, Combine combine) {
  if (other.empty()) return;
  if (empty()) {
    entries_ = other.entries_;
    return;
  }
  std::vector<Entry> added;
  for (const Entry& entry : other) {
    if (const Quantity* ours = find(entry.name))
      combine(*const_cast<Quantity*>(ours), entry.amount);
    else
      added.push_back(entry);
  }
  if (added.empty()) return;
  const auto first_added =
      entries_.insert(end(), std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
  std::inplace_merge(entries_.begin(), first_added, entries_.end(), by_name);
}

void ResourceList::add(const ResourceList& other) {
  merge(other, [](Quantity& ours, const Quantity& theirs) { ours += theirs; });
}

void ResourceList::add_where_present(const ResourceList& other) {
  for (Entry& entry : entries_)
    if (const Quantity* theirs = other.find(entry.name)) entry.amount += *theirs;
}

void ResourceList::raise_to(const ResourceList& other) {
  merge(other, [](Quantity& ours, const Quantity& theirs) {
    if (theirs > ours) ours = theirs;
  });
}

void ResourceList::fill_from(const ResourceList& other) {
  merge(other, [](Quantity&, const Quantity&) {});
}

void ResourceList::replace_with(const ResourceList& other) {
  merge(other, [](Quantity& ours, const Quantity& theirs) { ours = theirs; });
}

Quantity read_quantity(const Field& field) {
  Quantity amount = read_exact_quantity(field);
  amount.round_up_to_milli();
  return amount;
}

Quantity read_exact_quantity(const Field& field) {
  if (!field) return {};
  if (field.value()->IsString()) return parse_amount(field, field.text());
  if (!field.value()->IsNumber()) field.wrong_type("a quantity such as 500m, 2G or 2Gi");
  return parse_amount(field, number_text(*field.value()));
}

ResourceList read_resource_list(const Field& field) {
  std::vector<ResourceList::Entry> entries;
  entries.reserve(field.members().size());
  for (const auto& [name, amount] : field.members()) entries.push_back({std::string(name), read_quantity(amount)});
  return ResourceList(std::move(entries));
}

void write_json(JsonWriter& out, const ResourceList& list) {
  out.object([&] {
    for (const auto& [name, amount] : list) out.member(name, amount.to_string());
  });
}

std::size_t weight_of(const ResourceList& list) {
  std::size_t bytes = 0;
  for (const auto& entry : list) bytes += sizeof entry + entry.name.size() + entry.amount.weight();
  return bytes;
}

}  // namespace allot
