#include "server/manifests/apply_merge.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "admission/json/parser.h"
#include "admission/json/writer.h"

namespace allot {
namespace {

bool is_object(const Field& field) { return field && field.value()->IsObject(); }
bool is_list(const Field& field) { return field && field.value()->IsArray(); }
Field member_of(const Field& field, std::string_view key) { return is_object(field) ? field[key] : field; }

// The field by which the items of a list are told apart. Empty for a list that is replaced as a whole.
std::string_view key_of_items(std::string_view list, const Field& items) {
  for (const std::string_view named :
       {"containers", "initContainers", "volumes", "env", "imagePullSecrets", "resourceClaims"})
    if (list == named) return "name";
  if (list == "volumeMounts") return "mountPath";
  if (list != "ports" || items.items().empty()) return {};
  return is_object(*items.items().begin()) && (*items.items().begin())["containerPort"] ? "containerPort" : "port";
}

// What was set at one place: parts of the last manifest, or of managers' fieldsV1.
class Record {
 public:
  Record() = default;
  Record(std::vector<Field> fields, bool is_field_set) : fields_(std::move(fields)), is_field_set_(is_field_set) {}

  explicit operator bool() const { return !fields_.empty(); }
  // An applier owns single fields, so others' fields below one of its own stay.
  bool has_parts() const {
    return is_field_set_ && std::any_of(fields_.begin(), fields_.end(),
                                        [](auto& one) { return is_object(one) && !one.members().empty(); });
  }
  // Of an item of a list: it is owned as such, and not just in some of its fields.
  bool is_whole() const {
    return std::any_of(fields_.begin(), fields_.end(), [](auto& one) { return is_object(one) && one["."]; });
  }

  Record member(std::string_view key) const {
    const std::string name = (is_field_set_ ? "f:" : "") + std::string(key);
    Record found({}, is_field_set_);
    for (const Field& field : fields_)
      if (is_object(field) && field[name]) found.fields_.push_back(field[name]);
    return found;
  }

  std::map<std::string, Record> items(std::string_view key) const {
    std::map<std::string, Record> found;
    const auto add = [&](const Field& named, const Field& part) {
      Record& record = found[to_json(member_of(named, key))];
      record.fields_.push_back(part);
      record.is_field_set_ = is_field_set_;
    };
    JsonParser parser;
    for (const Field& field : fields_) {
      if (!is_field_set_ && is_list(field))
        for (const Field item : field.items()) add(item, item);
      if (is_field_set_ && is_object(field))
        for (const auto& [name, value] : field.members())
          if (name.starts_with("k:")) add(parser.parse(name.substr(2)), value);
    }
    return found;
  }

 private:
  std::vector<Field> fields_;
  bool is_field_set_ = false;
};

struct History {
  Record last;    // What the last manifest had.
  Record others;  // What other managers own too. Only a server-side apply heeds them.

  History member(std::string_view key) const { return {last.member(key), others.member(key)}; }
};

class Merge {
 public:
  explicit Merge(bool is_custom) : is_custom_(is_custom) {}

  // NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
  void value(std::string_view name, const Field& wanted, const Field& stored, const History& history) {
    const bool is_keyed =
        !is_custom_ && is_list(stored) && (!wanted || is_list(wanted)) && !key_of_items(name, stored).empty();
    if (is_keyed)
      out.array([&] { items(name, wanted, stored, history); });
    else if (is_object(stored) && (!wanted || is_object(wanted)))
      out.object([&] { members(wanted, stored, history); });
    else
      out.value(wanted ? wanted : stored);
  }

  JsonWriter out;

 private:
  void members(const Field& wanted, const Field& stored, const History& history) {
    std::set<std::string_view> named;
    for (const auto& [key, given] : wanted.members()) {
      if (!named.insert(key).second || !given) continue;
      out.key(key);
      value(key, given, stored[key], history.member(key));
    }
    for (const auto& [key, kept] : stored.members()) {
      const History had = history.member(key);
      if (named.contains(key) || key == "managedFields" || (had.last && !had.last.has_parts() && !had.others)) continue;
      out.key(key);
      if (had.last.has_parts())
        value(key, wanted[key], kept, had);
      else
        out.value(kept);
    }
  }

  void items(std::string_view name, const Field& wanted, const Field& stored, const History& history) {
    const std::string_view key = key_of_items(name, stored);
    std::map<std::string, Record> had = history.last.items(key);
    std::map<std::string, Record> shared = history.others.items(key);
    std::map<std::string, Field> kept;
    for (const Field item : stored.items()) kept.emplace(to_json(member_of(item, key)), item);
    for (const Field item : wanted.items()) {
      const auto same = kept.extract(to_json(member_of(item, key)));
      // A volume has one source, and a new one replaces the old.
      if (same.empty() || name == "volumes")
        out.value(item);
      else
        value("", item, same.mapped(), {had[same.key()], shared[same.key()]});
    }
    const rapidjson::Value nothing;
    for (const Field item : stored.items())
      if (const std::string id = to_json(member_of(item, key));
          kept.contains(id) && (!had[id] || shared[id].is_whole()))
        value("", Field(nothing), item, {had[id], shared[id]});
  }
  // NOLINTEND(misc-no-recursion)

  const bool is_custom_;
};

void write_ports(JsonWriter& out, const Field& ports, const Field& stored) {
  out.objects("ports", ports.items(), [&](const Field& port) {
    for (const auto& [key, value] : port.members())
      if (key != "nodePort") out.member(key, value);
    std::optional<std::int64_t> node_port = port["nodePort"].integer();
    for (const Field old : stored.items())
      if (node_port.value_or(0) == 0 && old["name"].text() == port["name"].text())
        node_port = old["nodePort"].integer();
    if (node_port) out.member("nodePort", *node_port);
  });
}

History history_of(const Field& applier, const Field& metadata) {
  std::vector<Field> others;
  for (const Field entry : metadata["managedFields"].items())
    if (applier["operation"].text() == "Apply" && entry["manager"].text() != applier["manager"].text())
      others.push_back(entry["fieldsV1"]);
  return {Record({applier["fieldsV1"]}, true), Record(std::move(others), true)};
}

}  // namespace

std::optional<Field> find_applier(const Field& metadata, bool by_helm) {
  constexpr std::array<std::string_view, 5> tools{"kubectl", "helm", "argocd-controller", "kustomize-controller",
                                                  "helm-controller"};
  std::vector<std::pair<std::ptrdiff_t, Field>> ranked;
  for (const Field entry : metadata["managedFields"].items()) {
    const std::string_view manager = entry["manager"].text();
    if (entry["subresource"] || (entry["operation"].text() != "Apply" && manager != "helm")) continue;
    ranked.emplace_back(
        by_helm && manager == "helm" ? -1 : std::find(tools.begin(), tools.end(), manager) - tools.begin(), entry);
  }
  const auto best = std::min_element(ranked.begin(), ranked.end(), [](auto& a, auto& b) { return a.first < b.first; });
  if (best == ranked.end() || (best->first == std::ssize(tools) && ranked.size() > 1)) return std::nullopt;
  return best->second;
}

LastApplied last_applied(const Field& stored, std::initializer_list<std::string_view> path, bool by_helm) {
  const Field annotation = stored["metadata"]["annotations"][last_applied_annotation];
  const std::optional<Field> applier = find_applier(stored["metadata"], by_helm);
  if (!annotation && !applier) return {};
  const bool uses_applier = applier && (by_helm || !annotation);
  JsonParser parser;
  Record record =
      uses_applier ? Record({(*applier)["fieldsV1"]}, true) : Record({parser.parse(annotation.text())}, false);
  for (const std::string_view key : path) record = record.member(key);
  return {uses_applier && (*applier)["operation"].text() == "Apply", static_cast<bool>(record)};
}

std::optional<std::string> merge_applied(const Field& manifest, const Field& stored, bool is_custom, bool by_helm) {
  const Field annotation = stored["metadata"]["annotations"][last_applied_annotation];
  const std::optional<Field> applier = find_applier(stored["metadata"], by_helm);
  if (!annotation && !applier) return std::nullopt;
  JsonParser parser;
  const History history = applier && (by_helm || !annotation)
                              ? history_of(*applier, stored["metadata"])
                              : History{Record({parser.parse(annotation.text())}, false)};
  Merge merge(is_custom);
  merge.value("", manifest, stored, history);
  return merge.out.take();
}

std::string carry_over(const Field& manifest, const Field& stored) {
  return json_object([&](JsonWriter& out) {
    for (const auto& [key, value] : manifest.members())
      if (key != "status" && key != "spec") out.member(key, value);
    out.member("status", stored["status"]);
    out.object("spec", [&] {
      for (const auto& [key, value] : manifest["spec"].members()) {
        if (key == "ports" && is_list(value))
          write_ports(out, value, stored["spec"]["ports"]);
        else
          out.member(key, value);
      }
    });
  });
}

}  // namespace allot
