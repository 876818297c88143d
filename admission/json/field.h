#pragma once

#include <rapidjson/document.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/base/bad_input.h"

namespace allot {

// A checked view of one JSON value, valid while its document lives. RapidJSON asserts on a wrong type; this throws
// BadInput with the field's path. As in Kubernetes, null and absent mean the same.
class Field {
 public:
  template <class Element>
  class Range;

  explicit Field(const rapidjson::Value& root) : root_(&root), value_(&root) {}

  explicit operator bool() const { return missing_.data() == nullptr && !value_->IsNull(); }

  // Absent if this is absent. Of two equal keys the last counts. `key` must outlive the result.
  [[gnu::always_inline]] Field operator[](std::string_view key) const {
    if (!*this) return {root_, value_, missing_.data() != nullptr ? missing_ : key};
    if (!value_->IsObject()) wrong_type("an object");
    for (auto member = value_->MemberEnd(), first = value_->MemberBegin(); member != first;) {
      --member;
      if (member->name.GetStringLength() == key.size() &&
          std::memcmp(member->name.GetString(), key.data(), key.size()) == 0)
        return {root_, &member->value, {}};
    }
    return {root_, value_, key};
  }

  // Empty if absent.
  std::string_view text() const {
    if (!*this) return {};
    if (!value_->IsString()) wrong_type("a string");
    return view(*value_);
  }
  std::string string() const { return std::string(text()); }
  std::string_view required_text() const;
  std::vector<std::string> strings() const;
  std::optional<std::int64_t> integer() const;
  std::optional<std::int32_t> integer32() const;
  std::optional<bool> boolean() const;

  // Fields of an array, and (key, Field) pairs of an object. Empty if absent.
  Range<rapidjson::Value> items() const;
  Range<rapidjson::Value::Member> members() const;

  // Null if absent.
  const rapidjson::Value* value() const { return *this ? value_ : nullptr; }

  // Throws BadInput("path.to.field: cause").
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void wrong_type(std::string_view wanted) const;

 private:
  Field(const rapidjson::Value* root, const rapidjson::Value* value, std::string_view missing)
      : root_(root), value_(value), missing_(missing) {}

  static std::string_view view(const rapidjson::Value& string) {
    return {string.GetString(), string.GetStringLength()};
  }
  static Field element(const rapidjson::Value* root, const rapidjson::Value& item) { return {root, &item, {}}; }
  static std::pair<std::string_view, Field> element(const rapidjson::Value* root,
                                                    const rapidjson::Value::Member& member) {
    return {view(member.name), element(root, member.value)};
  }

  // Paths cost nothing until an error: `fail` finds `value_` by a search from `root_`.
  const rapidjson::Value* root_;
  const rapidjson::Value* value_;  // For an absent field, its nearest ancestor.
  std::string_view missing_;       // For an absent field, the key that ancestor lacks.
};

template <class Element>
class Field::Range {
 public:
  struct Iterator {
    const rapidjson::Value* root;
    const Element* at;

    auto operator*() const { return element(root, *at); }
    void operator++() { ++at; }
    bool operator==(const Iterator&) const = default;
  };

  Range(const rapidjson::Value* root, const Element* first, std::size_t size)
      : root_(root), first_(first), size_(size) {}

  Iterator begin() const { return {root_, first_}; }
  Iterator end() const { return {root_, first_ + size_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  const rapidjson::Value* root_;
  const Element* first_;
  std::size_t size_;
};

inline Field::Range<rapidjson::Value> Field::items() const {
  if (!*this) return {root_, nullptr, 0};
  if (!value_->IsArray()) wrong_type("a list");
  return {root_, value_->Begin(), value_->Size()};
}

inline Field::Range<rapidjson::Value::Member> Field::members() const {
  if (!*this) return {root_, nullptr, 0};
  if (!value_->IsObject()) wrong_type("an object");
  return {root_, value_->MemberBegin().operator->(), value_->MemberCount()};
}

}  // namespace allot
