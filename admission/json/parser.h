#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "admission/json/field.h"

namespace allot {

inline constexpr std::size_t max_json_depth = 1000;
inline constexpr std::size_t max_json_values = 4'000'000;

// Text that is not JSON, or that passes a limit.
class BadJson : public BadInput {
 public:
  BadJson(const std::string& message, std::size_t offset) : BadInput(message), offset_(offset) {}
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

// Parses JSON into memory that it reuses, so a parser that is kept allocates nothing for a usual document.
class JsonParser {
 public:
  // No decision reads `managedFields`, and they are nearly half of a pod. When skipped, they may read as empty.
  enum class ManagedFields { skip, keep };

  // Whether to refuse what is nested past `max_json_depth` and numbers past a double, or read them as empty and zero.
  enum class Extremes { refuse, skip };

  explicit JsonParser(ManagedFields managed_fields = ManagedFields::skip, Extremes extremes = Extremes::refuse);
  JsonParser(JsonParser&&) noexcept;
  JsonParser& operator=(JsonParser&&) noexcept;
  ~JsonParser();

  // Copies `text`. The result is valid until the next call. Throws BadJson.
  Field parse(std::string_view text);

  // The same, but objects and lists under the keys that `is_unread` picks may read as empty. Their syntax is checked.
  using IsUnread = bool (*)(std::string_view key);
  Field parse(std::string_view text, IsUnread is_unread);

  // Gives back what an unusually large document took, and ends the life of the last result.
  void trim();

 private:
  struct Memory;
  std::unique_ptr<Memory> memory_;
  ManagedFields managed_fields_;
  Extremes extremes_;
};

// For what an API server has stored. It takes ten times our depth, in `managedFields` even from a tenant, and to
// refuse one such object would be to refuse every list that has it.
inline JsonParser parser_for_stored() {
  return JsonParser(JsonParser::ManagedFields::skip, JsonParser::Extremes::skip);
}

}  // namespace allot
