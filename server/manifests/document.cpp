#include "server/manifests/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "server/manifests/limits.h"

namespace allot {
namespace {

using Type = Event::Type;

constexpr std::size_t first_block_bytes = std::size_t{64} << 10;
constexpr std::size_t max_repeated_keys = 10;

// It lies in the pool just before each key's text, and so follows the key wherever that is moved.
struct KeyNote {
  std::size_t line;
  bool merges;
};

std::string_view view(const rapidjson::Value& string) { return {string.GetString(), string.GetStringLength()}; }

KeyNote note_of(const rapidjson::Value& key) {
  KeyNote note{};
  std::memcpy(&note, key.GetString() - sizeof note, sizeof note);
  return note;
}

rapidjson::Value make_key(const Event& event, rapidjson::MemoryPoolAllocator<>& pool) {
  const KeyNote note{.line = event.line, .merges = event.type == Type::merge_key};
  char* const block = static_cast<char*>(pool.Malloc(sizeof note + event.text.size() + 1));
  std::memcpy(block, &note, sizeof note);
  char* const text = block + sizeof note;
  text[event.text.copy(text, event.text.size())] = '\0';
  return rapidjson::Value(rapidjson::StringRef(text, event.text.size()));
}

}  // namespace

Document::Document() : first_block_(first_block_bytes), pool_(first_block_.data(), first_block_.size()) {}

bool Document::take(const Event& event) {
  if (values_++ == 0) first_line_ = event.line;
  bytes_ += event.text.size();
  if (values_ > max_manifest_values || bytes_ > max_manifest_bytes)
    throw BadLine(first_line_, fmt::format("an object is larger than the limit of {} values or {} MiB",
                                           max_manifest_values, max_manifest_bytes >> 20));
  switch (event.type) {
    case Type::null:
      stack_.emplace_back();
      break;
    case Type::boolean:
      stack_.emplace_back(event.integer != 0);
      break;
    case Type::integer:
      stack_.emplace_back(event.integer);
      break;
    case Type::real:
      stack_.emplace_back(event.real);
      break;
    case Type::string:
      stack_.emplace_back(event.text.data(), static_cast<rapidjson::SizeType>(event.text.size()), pool_);
      break;
    case Type::key:
    case Type::merge_key:
      stack_.push_back(make_key(event, pool_));
      break;
    case Type::begin_object:
    case Type::begin_list:
      if (open_.size() == max_manifest_depth)
        throw BadLine(event.line, fmt::format("nesting is deeper than the limit of {} levels", max_manifest_depth));
      open_.push_back({.start = stack_.size(), .is_object = event.type == Type::begin_object});
      break;
    case Type::end: {
      const Open closed = open_.back();
      open_.pop_back();
      Value value = closed.is_object ? close_object(closed.start) : close_list(closed.start);
      stack_.resize(closed.start);
      stack_.push_back(std::move(value));
    }
  }
  return open_.empty();
}

void Document::clear() {
  stack_.clear();
  pool_.Clear();
  repeated_keys_.clear();
  values_ = bytes_ = 0;
}

Document::Value Document::close_list(std::size_t start) {
  Value list(rapidjson::kArrayType);
  list.Reserve(static_cast<rapidjson::SizeType>(stack_.size() - start), pool_);
  for (std::size_t index = start; index < stack_.size(); ++index) list.PushBack(stack_[index], pool_);
  return list;
}

Document::Value Document::close_object(std::size_t start) {
  members_.clear();
  for (std::size_t index = start; index + 1 < stack_.size(); index += 2) {
    Value& key = stack_[index];
    Value& value = stack_[index + 1];
    if (!note_of(key).merges) {
      members_.push_back({.key = &key, .value = &value, .merged = false});
    } else if (!value.IsArray()) {
      merge(key, value);
    } else {
      // Of several maps the first counts.
      for (auto* source = value.End(); source != value.Begin();) merge(key, *--source);
    }
  }
  drop_overridden();
  Value object(rapidjson::kObjectType);
  for (const Member& member : members_)
    if (member.value != nullptr) object.AddMember(*member.key, *member.value, pool_);
  return object;
}

void Document::merge(const Value& key, Value& source) {
  if (!source.IsObject()) throw BadLine(note_of(key).line, "<< takes a map, or a list of maps");
  for (auto& member : source.GetObject())
    members_.push_back({.key = &member.name, .value = &member.value, .merged = true});
}

// The later of two wins. For kubectl that holds for merged keys too, though YAML would let a written key win.
void Document::drop_overridden() {
  order_.clear();
  for (Member& member : members_) order_.emplace_back(view(*member.key), &member);
  std::sort(order_.begin(), order_.end());
  for (std::size_t index = 1; index < order_.size(); ++index) {
    const auto& [key, later] = order_[index];
    if (order_[index - 1].first != key) continue;
    Member& earlier = *order_[index - 1].second;
    earlier.value = nullptr;
    if (!earlier.merged && repeated_keys_.size() < max_repeated_keys)
      repeated_keys_.push_back({.key = std::string(key), .line = note_of(*earlier.key).line});
  }
}

std::string_view Document::outer_text(std::string_view key) const {
  if (open_.empty() || !open_.front().is_object) return {};
  const std::size_t end = open_.size() > 1 ? open_[1].start : stack_.size();
  for (std::size_t index = 0; index + 1 < end; index += 2)
    if (view(stack_[index]) == key && stack_[index + 1].IsString()) return view(stack_[index + 1]);
  return {};
}

std::size_t Document::line_of(const Field& from, const std::vector<std::string>& steps) const {
  const auto first_key_line = [](const Value* value, std::size_t otherwise) {
    return value != nullptr && value->IsObject() && value->MemberCount() > 0
               ? std::max(note_of(value->MemberBegin()->name).line, otherwise)
               : otherwise;
  };
  const Value* at = from.value();
  std::size_t line = at == &stack_.front() ? first_line_ : first_key_line(at, first_line_);
  for (const std::string& step : steps) {
    if (at != nullptr && at->IsObject()) {
      const auto member = at->FindMember(Value(rapidjson::StringRef(step.data(), step.size())));
      if (member == at->MemberEnd()) break;
      line = note_of(member->name).line;
      at = &member->value;
    } else if (at != nullptr && at->IsArray()) {
      rapidjson::SizeType index = at->Size();
      std::from_chars(step.data(), step.data() + step.size(), index);
      if (index >= at->Size()) break;
      at = &(*at)[index];
      line = first_key_line(at, line);
    }
  }
  return line;
}

}  // namespace allot
