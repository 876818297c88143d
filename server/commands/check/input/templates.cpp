#include "server/commands/check/input/templates.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admission/base/string_map.h"
#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

// Writes a Template's objects as `oc process` would.
class Parameters {
 public:
  explicit Parameters(const Field& list) {
    for (const Field parameter : list.items()) {
      const Field given = parameter["value"];
      std::string value = given && !given.value()->IsString() ? to_json(given) : given.string();
      if (value.empty() && parameter["generate"]) value = "generated";
      if (!value.empty() || !parameter["required"].boolean().value_or(false))
        values_[parameter["name"].string()] = std::move(value);
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
  void write(JsonWriter& out, const Field& field) {
    if (field && field.value()->IsString()) return write_text(out, field.text());
    if (field && field.value()->IsArray())
      return out.array([&] {  // NOLINT(misc-no-recursion)
        for (const Field item : field.items()) write(out, item);
      });
    if (!field || !field.value()->IsObject()) return out.value(field);
    out.object([&] {  // NOLINT(misc-no-recursion)
      for (const auto& [key, value] : field.members()) write(out.key(filled(key)), value);
    });
  }

 private:
  // A value that is only ${{NAME}} loses its quotes, if the result is JSON.
  void write_text(JsonWriter& out, std::string_view text) {
    constexpr std::string_view opening = "${{", closing = "}}";
    const std::string* bare = nullptr;
    if (text.starts_with(opening) && text.ends_with(closing))
      bare = find_in(values_, text.substr(opening.size(), text.size() - opening.size() - closing.size()));
    if (bare == nullptr) return out.value(filled(text));
    try {
      out.value(parser_.parse(counted(*bare)));
    } catch (const BadJson&) {
      out.value(*bare);
    }
  }

  std::string filled(std::string_view text) {
    constexpr std::string_view opening = "${";
    std::string result;
    for (std::size_t start = text.find(opening); start != text.npos; start = text.find(opening)) {
      result += text.substr(0, start);
      text.remove_prefix(start + opening.size());
      const std::size_t end = text.find_first_of("$}");
      const std::string* value = end != text.npos && text[end] == '}' ? find_in(values_, text.substr(0, end)) : nullptr;
      result += value != nullptr ? std::string_view(counted(*value)) : opening;
      if (value != nullptr) text.remove_prefix(end + 1);
    }
    return result.append(text);
  }

  const std::string& counted(const std::string& value) {
    bytes_filled_ += value.size();
    if (bytes_filled_ > max_manifest_bytes)
      throw BadInput(
          fmt::format("the Template's parameters expand to more than the limit of {} MiB", max_manifest_bytes >> 20));
    return value;
  }

  std::map<std::string, std::string, std::less<>> values_;
  std::size_t bytes_filled_ = 0;
  JsonParser parser_;
};

}  // namespace

bool has_placeholder(std::string_view text) {
  return text.find("${") != text.npos || text.find("$(") != text.npos || text.find("{{") != text.npos;
}

bool is_text_template(std::string_view text) {
  for (const std::string& line : split(text, '\n')) {
    const std::string_view rest = std::string_view(line).substr(std::min(line.find_first_not_of(" -"), line.size()));
    if (rest.starts_with("{{") || rest.starts_with("{%") || rest.find(": {{") != rest.npos) return true;
  }
  return false;
}

bool is_openshift_template(const Manifest& manifest) {
  // Older Templates are in the core group.
  return manifest.kind == "Template" && (manifest.group() == "template.openshift.io" || manifest.group().empty());
}

void read_openshift_template(const Manifest& manifest, const ManifestVisitor& visit) {
  Parameters parameters(manifest.object["parameters"]);
  JsonParser parser;
  std::size_t index = 0;
  for (const Field written : manifest.object["objects"].items()) {
    const std::vector<std::string> steps{"objects", std::to_string(index++)};
    JsonWriter out;
    parameters.write(out, written);
    try {
      const Field object = parser.parse(out.take());
      visit({.object = object,
             .api_version = object["apiVersion"].required_text(),
             .kind = object["kind"].required_text(),
             .file = manifest.file,
             .line = manifest.tree != nullptr ? manifest.tree->line_of(manifest.object, steps) : manifest.line,
             .helm_template = manifest.helm_template});
    } catch (const BadInput& fault) {
      std::vector<std::string> path = steps;
      path.insert(path.end(), fault.steps().begin(), fault.steps().end());
      throw BadInput(fmt::format("objects[{}]: {}", steps.back(), fault.what()), std::move(path));
    }
  }
}

}  // namespace allot
