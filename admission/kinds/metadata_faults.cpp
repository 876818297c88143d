#include "admission/kinds/metadata_faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t max_subdomain_bytes = 253;
constexpr std::size_t max_word_bytes = 63;
constexpr std::size_t max_annotation_bytes = 256 << 10;

constexpr std::string_view subdomain_rule =
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and "
    "end with an alphanumeric character";
constexpr std::string_view word_rule =
    "consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character";

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool is_alphanumeric(char c) { return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z'); }

bool is_spelled_with(std::string_view text, bool (*is_plain)(char), std::string_view inner) {
  return !text.empty() && is_plain(text.front()) && is_plain(text.back()) &&
         std::all_of(text.begin(), text.end(), [&](char c) { return is_plain(c) || inner.find(c) != inner.npos; });
}

bool is_word(std::string_view text) { return is_spelled_with(text, is_alphanumeric, "-_."); }

bool is_dns_word(std::string_view text) { return is_spelled_with(text, is_lower_or_digit, "-"); }

bool is_subdomain(std::string_view text) {
  for (std::size_t dot = 0; (dot = text.find('.')) != text.npos; text.remove_prefix(dot + 1))
    if (!is_dns_word(text.substr(0, dot))) return false;
  return is_dns_word(text);
}

std::string too_long(std::size_t most) { return fmt::format("must be no more than {} characters", most); }

Lines subdomain_causes(std::string_view text) {
  Lines causes;
  if (text.size() > max_subdomain_bytes) causes.push_back(too_long(max_subdomain_bytes));
  if (!is_subdomain(text)) causes.emplace_back(subdomain_rule);
  return causes;
}

Lines qualified_name_causes(std::string_view text) {
  Lines causes;
  if (const std::size_t slash = text.find('/'); slash != text.npos) {
    if (slash != text.rfind('/'))
      return {fmt::format("a qualified name must {}, with an optional DNS subdomain prefix and '/'", word_rule)};
    for (const std::string& cause : slash == 0 ? Lines{"must be non-empty"} : subdomain_causes(text.substr(0, slash)))
      causes.push_back("prefix part " + cause);
    text.remove_prefix(slash + 1);
  }
  if (text.empty()) causes.emplace_back("name part must be non-empty");
  if (text.size() > max_word_bytes) causes.push_back("name part " + too_long(max_word_bytes));
  if (!is_word(text)) causes.push_back(fmt::format("name part must {}", word_rule));
  return causes;
}

Lines label_value_causes(std::string_view text) {
  Lines causes;
  if (text.size() > max_word_bytes) causes.push_back(too_long(max_word_bytes));
  if (!text.empty() && !is_word(text))
    causes.push_back(fmt::format("a valid label must be an empty string or {}", word_rule));
  return causes;
}

void add_invalid(Lines& faults, std::string_view field, std::string_view value, const Lines& causes) {
  for (const std::string& cause : causes)
    faults.push_back(fmt::format("metadata.{}: Invalid value: {}: {}", field, in_quotes(value), cause));
}

void add_invalid_json(Lines& faults, std::string_view field, const Field& value, std::string_view cause) {
  faults.push_back(fmt::format("metadata.{}: Invalid value: {}: {}", field, printable(to_json(value), 200), cause));
}

void check_name(Lines& faults, std::string_view name, std::string_view prefix) {
  if (!prefix.empty()) {
    // Letters follow a prefix, so it may end in a dash.
    std::string whole(prefix);
    if (whole.size() > 1 && whole.back() == '-') whole.back() = 'a';
    add_invalid(faults, "generateName", prefix, subdomain_causes(whole));
  }
  if (!name.empty()) add_invalid(faults, "name", name, subdomain_causes(name));
  if (name.empty() && prefix.empty())
    faults.emplace_back("metadata.name: Required value: name or generateName is required");
}

void check_annotations(Lines& faults, const Field& annotations) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : annotations.members()) {
    add_invalid(faults, "annotations", key, qualified_name_causes(lower_case(key)));
    bytes += key.size() + value.text().size();
  }
  if (bytes > max_annotation_bytes)
    faults.push_back(
        fmt::format("metadata.annotations: Too long: may not be more than {} bytes", max_annotation_bytes));
}

void check_owners(Lines& faults, const Field& owners) {
  int controllers = 0;
  for (const Field owner : owners.items()) {
    const std::string_view version = owner["apiVersion"].text();
    if (version.empty() || version.ends_with('/') || version.find('/') != version.rfind('/'))
      add_invalid(faults, "ownerReferences.apiVersion", version, {"version must not be empty"});
    for (const char* key : {"kind", "name", "uid"})
      if (owner[key].text().empty())
        add_invalid(faults, std::string("ownerReferences.") + key, "", {"must not be empty"});
    if (version == "v1" && owner["kind"].text() == "Event")
      add_invalid_json(faults, "ownerReferences", owner, "/v1, Kind=Event is disallowed from being an owner");
    controllers += owner["controller"].boolean().value_or(false) ? 1 : 0;
  }
  if (controllers > 1)
    add_invalid_json(faults, "ownerReferences", owners, "Only one reference can have Controller set to true");
}

void check_finalizers(Lines& faults, const Field& field) {
  const Lines names = field.strings();
  const auto has = [&](std::string_view name) { return std::find(names.begin(), names.end(), name) != names.end(); };
  for (const std::string& name : names) add_invalid(faults, "finalizers", name, qualified_name_causes(name));
  if (has("orphan") && has("foregroundDeletion"))
    add_invalid_json(faults, "finalizers", field, "finalizer orphan and foregroundDeletion cannot be both set");
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    if (name.find('/') == name.npos && name != "kubernetes" && name != "orphan" && name != "foregroundDeletion")
      add_invalid(faults, fmt::format("finalizers[{}]", index), name,
                  {"name is neither a standard finalizer name nor is it fully qualified"});
  }
}

}  // namespace

std::vector<std::string> metadata_faults(const Field& metadata, std::string_view name) {
  Lines faults;
  check_name(faults, name, metadata["generateName"].text());
  for (const auto& [key, value] : metadata["labels"].members()) {
    add_invalid(faults, "labels", key, qualified_name_causes(key));
    add_invalid(faults, "labels", value.text(), label_value_causes(value.text()));
  }
  check_annotations(faults, metadata["annotations"]);
  check_owners(faults, metadata["ownerReferences"]);
  check_finalizers(faults, metadata["finalizers"]);
  return faults;
}

bool is_qualified_name(std::string_view text) { return qualified_name_causes(text).empty(); }

bool is_label_value(std::string_view text) { return text.empty() || (text.size() <= max_word_bytes && is_word(text)); }

std::optional<std::string> namespace_fault(const Object& object) {
  const std::string& ns = object.resource == Namespace::resource_name ? object.name : object.ns;
  if (ns.empty() || (ns.size() <= max_word_bytes && is_dns_word(ns))) return std::nullopt;
  return fmt::format("no namespace can be called {}: use up to {} of a-z and 0-9, with - inside", in_quotes(ns),
                     max_word_bytes);
}

}  // namespace allot
