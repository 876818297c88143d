#pragma once

#include <rapidjson/document.h>

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "admission/json/field.h"
#include "server/manifests/event.h"

namespace allot {

// A key that a later, equal one overrides. kubectl allows that, but it is seldom meant.
struct RepeatedKey {
  std::string key;
  std::size_t line = 0;
};

// One value, built from events, that remembers the line of each key.
class Document {
 public:
  Document();

  // Returns whether the value is now whole. Throws BadLine past a limit.
  bool take(const Event& event);
  void clear();

  bool empty() const { return values_ == 0; }
  std::size_t depth() const { return open_.size(); }
  // Only while the value is whole.
  Field root() const { return Field(stack_.front()); }
  // While the outermost object is still open: a string among its members so far, or nothing.
  std::string_view outer_text(std::string_view key) const;

  std::size_t first_line() const { return first_line_; }
  // The line of the field that `steps` lead to from `from`, or of as much of the way as there is.
  std::size_t line_of(const Field& from, const std::vector<std::string>& steps = {}) const;
  const std::vector<RepeatedKey>& repeated_keys() const { return repeated_keys_; }

 private:
  using Value = rapidjson::Value;
  struct Open {
    std::size_t start;  // In `stack_`.
    bool is_object;
  };
  struct Member {
    Value* key;
    Value* value;
    bool merged;
  };

  Value close_list(std::size_t start);
  Value close_object(std::size_t start);
  void merge(const Value& key, Value& source);
  void drop_overridden();

  std::vector<char> first_block_;
  rapidjson::MemoryPoolAllocator<> pool_;
  std::deque<Value> stack_;  // The finished children of all that is open. An object's alternate: key, value.
  std::vector<Open> open_;
  std::vector<Member> members_;
  std::vector<std::pair<std::string_view, Member*>> order_;
  std::vector<RepeatedKey> repeated_keys_;
  std::size_t first_line_ = 0;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace allot
