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

// What the last manifest had at one place: a part of that manifest, or of the applier's fieldsV1.
class Record {
 public:
  Record() = default;
  Record(const Field& field, bool is_field_set) : field_(field), is_field_set_(is_field_set) {}

  explicit operator bool() const { return field_ && *field_; }
  // An applier owns single fields, so others' fields below one of its own stay.
  bool has_parts() const { return is_field_set_ && is_object(*field_) && !field_->members().empty(); }

  Record member(std::string_view key) const {
    if (!*this || !is_object(*field_)) return {};
    const std::string name = (is_field_set_ ? "f:" : "") + std::string(key);
    for (const auto& [own, value] : field_->members())
      if (own == name) return {value, is_field_set_};
    return {};
  }

  std::map<std::string, Record> items(std::string_view key) const {
    std::map<std::string, Record> found;
    if (*this && !is_field_set_ && is_list(*field_))
      for (const Field item : field_->items()) found[to_json(member_of(item, key))] = {item, false};
    JsonParser parser;
    if (*this && is_field_set_ && is_object(*field_))
      for (const auto& [name, value] : field_->members())
        if (name.starts_with("k:")) found[to_json(member_of(parser.parse(name.substr(2)), key))] = {value, true};
    return found;
  }

 private:
  std::optional<Field> field_;
  bool is_field_set_ = false;
};

class Merge {
 public:
  explicit Merge(bool is_custom) : is_custom_(is_custom) {}

  // NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
  void value(std::string_view name, const Field& wanted, const Field& stored, const Record& last) {
    const bool is_keyed =
        !is_custom_ && is_list(stored) && (!wanted || is_list(wanted)) && !key_of_items(name, stored).empty();
    if (is_keyed)
      out.array([&] { items(name, wanted, stored, last); });
    else if (is_object(stored) && (!wanted || is_object(wanted)))
      out.object([&] { members(wanted, stored, last); });
    else
      out.value(wanted ? wanted : stored);
  }

  JsonWriter out;

 private:
  void members(const Field& wanted, const Field& stored, const Record& last) {
    std::set<std::string_view> named;
    for (const auto& [key, given] : wanted.members()) {
      if (!named.insert(key).second || !given) continue;
      out.key(key);
      value(key, given, stored[key], last.member(key));
    }
    for (const auto& [key, kept] : stored.members()) {
      const Record had = last.member(key);
      if (named.contains(key) || key == "managedFields" || (had && !had.has_parts())) continue;
      out.key(key);
      had ? value(key, wanted[key], kept, had) : out.value(kept);
    }
  }

  void items(std::string_view name, const Field& wanted, const Field& stored, const Record& last) {
    const std::string_view key = key_of_items(name, stored);
    std::map<std::string, Record> had = last.items(key);
    std::map<std::string, Field> kept;
    for (const Field item : stored.items()) kept.emplace(to_json(member_of(item, key)), item);
    for (const Field item : wanted.items()) {
      const auto same = kept.extract(to_json(member_of(item, key)));
      // A volume has one source, and a new one replaces the old.
      same&& name != "volumes" ? value("", item, same.mapped(), had[same.key()]) : out.value(item);
    }
    for (const Field item : stored.items())
      if (const std::string id = to_json(member_of(item, key)); kept.contains(id) && !had[id]) out.value(item);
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

std::optional<std::string> merge_applied(const Field& manifest, const Field& stored, bool is_custom, bool by_helm) {
  const Field annotation = stored["metadata"]["annotations"][last_applied_annotation];
  const std::optional<Field> applier = find_applier(stored["metadata"], by_helm);
  if (!annotation && !applier) return std::nullopt;
  JsonParser parser;
  const Record last = applier && (by_helm || !annotation) ? Record((*applier)["fieldsV1"], true)
                                                          : Record(parser.parse(annotation.text()), false);
  Merge merge(is_custom);
  merge.value("", manifest, stored, last);
  return merge.out.take();
}

std::string carry_over(const Field& manifest, const Field& stored) {
  return json_object([&](JsonWriter& out) {
    for (const auto& [key, value] : manifest.members())
      if (key != "status" && key != "spec") out.member(key, value);
    out.member("status", stored["status"]);
    out.object("spec", [&] {
      for (const auto& [key, value] : manifest["spec"].members())
        key == "ports" && is_list(value) ? write_ports(out, value, stored["spec"]["ports"]) : out.member(key, value);
    });
  });
}

}  // namespace allot
