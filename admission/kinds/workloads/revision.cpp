#include "admission/kinds/workloads/revision.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "admission/values/resource_list.h"

// A template's hash is the sum of the hashes of its values, each mixed with its path. So the order of keys does not
// matter, and a value that the API server would fill in or drop can be left out.
namespace allot {
namespace {

constexpr std::string_view restart_annotation = "kubectl.kubernetes.io/restartedAt";

struct Default {
  std::string_view key;
  std::string_view value;
  std::string_view parent;  // Empty for any.
};

constexpr auto defaults = std::to_array<Default>({
    {"restartPolicy", "Always", "spec"},
    {"terminationGracePeriodSeconds", "30", "spec"},
    {"dnsPolicy", "ClusterFirst"},
    {"schedulerName", "default-scheduler"},
    {"hostNetwork", "false"},
    {"hostPID", "false"},
    {"hostIPC", "false"},
    {"terminationMessagePath", "/dev/termination-log"},
    {"terminationMessagePolicy", "File"},
    {"stdin", "false"},
    {"stdinOnce", "false"},
    {"tty", "false"},
    {"protocol", "TCP"},
    {"hostPort", "0"},
    {"initialDelaySeconds", "0"},
    {"timeoutSeconds", "1"},
    {"periodSeconds", "10"},
    {"successThreshold", "1"},
    {"failureThreshold", "3"},
    {"scheme", "HTTP"},
    {"path", "/", "httpGet"},
    {"apiVersion", "v1", "fieldRef"},
    {"optional", "false", "fileKeyRef"},
    {"readOnly", "false"},
    {"defaultMode", "420"},
    {"expirationSeconds", "3600"},
    {"volumeMode", "Filesystem"},
    {"partition", "0"},
    {"iscsiInterface", "default"},
    {"pool", "rbd", "rbd"},
    {"user", "admin", "rbd"},
    {"keyring", "/etc/ceph/keyring", "rbd"},
    {"cachingMode", "ReadWrite", "azureDisk"},
    {"fsType", "ext4", "azureDisk"},
    {"kind", "Shared", "azureDisk"},
});

std::uint64_t mix(std::uint64_t path, std::uint64_t value) {
  std::uint64_t bits = (std::rotl(path, 23) ^ value) * 0x9e3779b97f4a7c15 + 1;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 29;
}

std::uint64_t mix(std::uint64_t path, std::string_view text) { return mix(path, std::hash<std::string_view>{}(text)); }

std::uint64_t mix_text(std::uint64_t path, std::string_view key, std::string_view text) {
  return may_be_secret(key) ? mix(path, disguise(text)) : mix(path, text);
}

std::string scalar_text(const Field& field) {
  const rapidjson::Value* value = field.value();
  if (value == nullptr) return {};
  if (value->IsString()) return field.string();
  if (value->IsBool()) return value->GetBool() ? "true" : "false";
  if (value->IsInt64()) return std::to_string(value->GetInt64());
  return value->IsNumber() ? std::to_string(value->GetDouble()) : std::string();
}

std::string_view default_pull_policy(std::string_view image) {
  const std::size_t digest = image.find('@');
  const std::string_view name = image.substr(0, digest);
  const bool tagged = name.find(':', name.rfind('/') + 1) != std::string_view::npos;
  return name.ends_with(":latest") || (!tagged && digest == std::string_view::npos) ? "Always" : "IfNotPresent";
}

bool is_default(const Field& object, std::string_view parent, std::string_view key, std::string_view value) {
  if (key == "imagePullPolicy") return value == default_pull_policy(object["image"].text());
  if (key == "pullPolicy") return value == default_pull_policy(object["reference"].text());
  return std::any_of(defaults.begin(), defaults.end(), [&](const Default& one) {
    return one.key == key && one.value == value && (one.parent.empty() || one.parent == parent);
  });
}

// The keys of these are the user's, so none has a default.
bool is_free_map(std::string_view key) {
  return key == "labels" || key == "annotations" || key == "nodeSelector" || key == "matchLabels" ||
         key == "volumeAttributes" || key == "options";
}

std::uint64_t hash_free_map(const Field& map, std::string_view name, std::uint64_t path) {
  std::uint64_t sum = 0;
  for (const auto [key, value] : map.members())
    if (key != restart_annotation && key != "pod-template-hash" && key != "rollouts-pod-template-hash")
      sum += mix_text(mix(path, key), name, scalar_text(value));
  return sum;
}

std::uint64_t hash_quantity(const Field& field, std::uint64_t path) {
  return mix(path, read_quantity(field).in_format(Quantity::Format::decimal).to_string());
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
std::uint64_t hash_value(const Field& field, std::string_view key, std::uint64_t path);

std::uint64_t hash_member(const Field& object, std::string_view parent, std::string_view key, const Field& field,
                          std::uint64_t path) {
  if (!field) return 0;
  if (key == "serviceAccount") {
    if (!object["serviceAccountName"].text().empty()) return 0;
    key = "serviceAccountName";
  }
  path = mix(path, key);
  if (field.value()->IsObject() || field.value()->IsArray()) return hash_value(field, key, path);
  if (key == "divisor" && read_quantity(field).is_zero()) return 0;
  if (parent == "requests" || parent == "limits" || parent == "overhead" || key == "sizeLimit" || key == "divisor")
    return hash_quantity(field, path);
  const std::string text = scalar_text(field);
  return text.empty() || is_default(object, parent, key, text) ? 0 : mix_text(path, key, text);
}

std::uint64_t hash_value(const Field& field, std::string_view key, std::uint64_t path) {
  if (!field) return 0;
  std::uint64_t sum = 0;
  if (field.value()->IsArray()) {
    std::uint64_t index = 0;
    for (const Field item : field.items()) sum += hash_value(item, key, mix(path, ++index));
    return sum;
  }
  if (!field.value()->IsObject()) return mix_text(path, key, scalar_text(field));
  if (is_free_map(key)) return hash_free_map(field, key, path);
  // An empty selector matches everything, and an absent one nothing.
  if (key.ends_with("Selector")) sum = path;
  for (const auto [name, member] : field.members()) sum += hash_member(field, key, name, member, path);
  return sum;
}
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string disguise(std::string_view text) {
  constexpr std::string_view mark = "allot-hash:";
  constexpr std::uint64_t bits = (1 << 20) - 1;
  return text.empty() || text.starts_with(mark) ? std::string(text)
                                                : std::string(mark) + std::to_string(mix(0, text) & bits);
}

bool may_be_secret(std::string_view key) {
  return key == "value" || key == "command" || key == "args" || key == "annotations" || key == "volumeAttributes" ||
         key == "options";
}

std::uint64_t pod_level_part_of_revision(const Field& pod_template) {
  const Field spec = pod_template["spec"];
  return hash_member(spec, "spec", "resources", spec["resources"], mix(0, "spec"));
}

Revision read_revision(const Field& pod_template) {
  const std::string restarted = scalar_text(pod_template["metadata"]["annotations"][restart_annotation]);
  return {hash_value(pod_template, "template", 0), restarted.empty() ? 0 : mix(0, restarted)};
}

}  // namespace allot
