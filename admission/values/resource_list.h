#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/json/field.h"
#include "admission/values/quantity.h"

namespace allot {

// Amounts by resource name, in the order of their names.
class ResourceList {
 public:
  struct Entry {
    std::string name;
    Quantity amount;

    bool operator==(const Entry&) const = default;
  };

  ResourceList() = default;
  // Of two entries with one name the later counts.
  explicit ResourceList(std::vector<Entry> entries);

  const Quantity* find(std::string_view name) const {
    // A usual list has two or three names of different lengths, which equality tells apart faster than order does.
    if (size() > 8) return search(name);
    for (const Entry& entry : entries_)
      if (entry.name == name) return &entry.amount;
    return nullptr;
  }

  // Zero for a name that it lacks.
  Quantity amount_of(std::string_view name) const {
    const Quantity* amount = find(name);
    return amount != nullptr ? *amount : Quantity();
  }

  // Each takes what this list lacks from `other`. They differ in what they do where both have a name.
  void add(const ResourceList& other);           // The sum.
  void raise_to(const ResourceList& other);      // The larger.
  void fill_from(const ResourceList& other);     // Ours.
  void replace_with(const ResourceList& other);  // Theirs.

  // Takes no new names.
  void add_where_present(const ResourceList& other);

  template <class Predicate>
  ResourceList only(Predicate keep) const {
    ResourceList kept;
    for (const Entry& entry : entries_)
      if (keep(entry.name)) kept.entries_.push_back(entry);
    return kept;
  }

  const Entry& operator[](std::size_t index) const { return entries_[index]; }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const ResourceList&) const = default;

 private:
  const Quantity* search(std::string_view name) const;
  template <class Combine>
  void merge(const ResourceList& other, Combine combine);

  std::vector<Entry> entries_;
};

// A string or a number that is not negative, rounded up to thousandths as the API server does.
Quantity read_quantity(const Field& field);
// The same to the last digit.
Quantity read_exact_quantity(const Field& field);
ResourceList read_resource_list(const Field& field);
class JsonWriter;
void write_json(JsonWriter& out, const ResourceList& list);

// About how many bytes it holds. See Object::weight.
std::size_t weight_of(const ResourceList& list);

inline bool is_native_resource(std::string_view name) {
  return name.find('/') == name.npos || name.find("kubernetes.io/") != name.npos;
}
// Such as example.com/gpu.
inline bool is_extended_resource(std::string_view name) {
  return !is_native_resource(name) && !name.starts_with("requests.");
}
inline bool is_huge_pages(std::string_view resource) { return resource.starts_with("hugepages-"); }
inline bool is_cpu_or_memory(std::string_view resource) { return resource == "cpu" || resource == "memory"; }

}  // namespace allot
