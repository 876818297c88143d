#include "admission/policy/kind_script.h"

#include <algorithm>

#include "admission/json/writer.h"
#include "admission/kinds/workloads/revision.h"
#include "admission/script/limits.h"

namespace allot {
namespace {

// No size, count or name is as long. A hash still tells one revision of a template from another.
constexpr std::size_t longest_string_for_scripts = 1024;

class InputWriter {
 public:
  explicit InputWriter(const std::vector<FieldPath>& fields) : fields_(fields) {}

  std::string write(const Field& object, const Object& metadata) && {
    out_.object([&] {
      out_.member("apiVersion", object["apiVersion"]);
      out_.member("kind", object["kind"]);
      out_.object("metadata", [&] {
        out_.member("name", metadata.name);
        out_.member_unless_empty("namespace", metadata.ns);
        out_.member("labels", object["metadata"]["labels"]);
        trail_ = {"metadata"};
        write_member("annotations", object["metadata"]["annotations"]);
      });
      trail_.clear();
      for (const auto& [key, value] : object.members())
        if (key != "apiVersion" && key != "kind" && key != "metadata") write_member(key, value);
    });
    return out_.take();
  }

 private:
  bool is_on_a_path() const {
    return fields_.empty() || std::any_of(fields_.begin(), fields_.end(), [&](const FieldPath& path) {
             return std::equal(path.begin(), path.begin() + std::min(std::ssize(path), std::ssize(trail_)),
                               trail_.begin());
           });
  }

  // NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
  void write_member(std::string_view key, const Field& value) {
    trail_.push_back(key);
    if (value && is_on_a_path()) {
      out_.key(key);
      write_value(value);
    }
    trail_.pop_back();
  }

  void write_value(const Field& value) {
    if (!value) return out_.null();
    if (value.value()->IsObject())
      out_.object([&] {
        for (const auto& [key, member] : value.members()) write_member(key, member);
      });
    else if (value.value()->IsArray())
      out_.array([&] {
        for (const Field item : value.items()) write_value(item);
      });
    else if (value.value()->IsString() && value.text().size() > longest_string_for_scripts)
      out_.value(disguise(value.text()).substr(0, longest_string_for_scripts));
    else
      out_.value(value);
  }
  // NOLINTEND(misc-no-recursion)

  const std::vector<FieldPath>& fields_;
  std::vector<std::string_view> trail_;
  JsonWriter out_;
};

}  // namespace

bool ScriptInput::has_fields(const std::vector<FieldPath>& wanted) const {
  const auto is_kept = [&](const FieldPath& path) {
    return std::any_of(script->fields.begin(), script->fields.end(), [&](const FieldPath& kept) {
      return kept.size() <= path.size() && std::equal(kept.begin(), kept.end(), path.begin());
    });
  };
  return script->fields.empty() || (!wanted.empty() && std::all_of(wanted.begin(), wanted.end(), is_kept));
}

std::shared_ptr<const ScriptInput> read_script_input(const Field& object, const Object& metadata,
                                                     std::shared_ptr<const KindScript> script) {
  auto input = std::make_shared<ScriptInput>();
  const std::string json = InputWriter(script->fields).write(object, metadata);
  if (json.size() <= script_limits::object_bytes) input->json = json;
  input->script = std::move(script);
  return input;
}

}  // namespace allot
