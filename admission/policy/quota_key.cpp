#include "admission/policy/quota_key.h"

#include <algorithm>
#include <array>
#include <optional>

#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/device_class.h"

namespace allot {
namespace {

using Measure = QuotaKey::Measure;

constexpr auto standard = std::to_array<StandardKey>({
    {"cpu", Measure::request, "pods", "cpu"},
    {"memory", Measure::request, "pods", "memory"},
    {"ephemeral-storage", Measure::request, "pods", "ephemeral-storage"},
    {"requests.cpu", Measure::request, "pods", "cpu"},
    {"requests.memory", Measure::request, "pods", "memory"},
    {"requests.storage", Measure::storage, "persistentvolumeclaims"},
    {"requests.ephemeral-storage", Measure::request, "pods", "ephemeral-storage"},
    {"limits.cpu", Measure::limit, "pods", "cpu"},
    {"limits.memory", Measure::limit, "pods", "memory"},
    {"limits.ephemeral-storage", Measure::limit, "pods", "ephemeral-storage"},
    {"pods", Measure::active_pods, "pods"},
    {"services", Measure::objects, "services"},
    {"services.nodeports", Measure::node_ports, "services"},
    {"services.loadbalancers", Measure::load_balancers, "services"},
    {"persistentvolumeclaims", Measure::claims, "persistentvolumeclaims"},
    {"configmaps", Measure::objects, "configmaps"},
    {"secrets", Measure::objects, "secrets"},
    {"replicationcontrollers", Measure::objects, "replicationcontrollers"},
    {"resourcequotas", Measure::objects, "resourcequotas"},
});

constexpr std::array<std::string_view, 5> never_counted{"", "bindings", "events", "events.events.k8s.io",
                                                        "localsubjectaccessreviews.authorization.k8s.io"};

bool is_counted_as_extended(std::string_view name) {
  return name.starts_with(DeviceClass::implicit_prefix) ||
         (name.find('/') != std::string_view::npos && name.find("kubernetes.io/") == std::string_view::npos);
}

std::optional<std::string_view> after_prefix(std::string_view prefix, std::string_view text) {
  return text.starts_with(prefix) ? std::optional(text.substr(prefix.size())) : std::nullopt;
}

StandardKey find_standard(std::string_view text) {
  const auto* found = std::find_if(standard.begin(), standard.end(), [&](auto& key) { return key.text == text; });
  return found != standard.end() ? *found : StandardKey{};
}

// Keys that hold a name of the user's choosing are told by their pattern.
StandardKey interpret(std::string_view text) {
  if (const StandardKey known = find_standard(text); known.measure != Measure::nothing) return known;
  if (text == "count/namespaces") return {text, Measure::namespaces, "namespaces"};
  if (const auto unit = after_prefix(unit_prefix, text)) return {text, Measure::unit, "", *unit};
  if (const auto counted = after_prefix(count_prefix, text)) {
    const bool is_counted = std::find(never_counted.begin(), never_counted.end(), *counted) == never_counted.end();
    return is_counted ? StandardKey{text, Measure::objects, *counted} : StandardKey{};
  }
  if (text.ends_with(devices_suffix) && text.size() > devices_suffix.size())
    return {text, Measure::devices, DeviceClaim::resource_name, text.substr(0, text.size() - devices_suffix.size())};
  if (const std::size_t infix = text.find(class_infix); infix != std::string_view::npos && infix > 0) {
    const StandardKey plain = find_standard(text.substr(infix + class_infix.size()));
    if (plain.resource != "persistentvolumeclaims") return {};
    return {text, plain.measure, plain.resource, text.substr(0, infix)};
  }
  const auto requested = after_prefix("requests.", text);
  const std::string_view name = requested.value_or(text);
  if (is_huge_pages(name) || (requested && is_counted_as_extended(name))) return {text, Measure::request, "pods", name};
  return {};
}

}  // namespace

std::span<const StandardKey> standard_keys() { return standard; }

QuotaKey::QuotaKey(std::string_view spelling) : text(spelling), meaning(spelling) {
  std::string_view pool_prefix;
  const std::size_t dot = spelling.find_first_of("./");
  if (dot != 0 && dot != std::string_view::npos && spelling.substr(dot).starts_with(pool_infix)) {
    pool = spelling.substr(0, dot);
    pool_prefix = spelling.substr(0, dot + pool_infix.size());
  }
  const StandardKey read = interpret(spelling.substr(pool_prefix.size()));
  if (!pool.empty() && read.resource != "pods") return;
  measure = read.measure;
  resource = read.resource;
  subject = read.subject;
  if (measure == Measure::request) meaning = std::string(pool_prefix).append("requests.").append(subject);
  if (measure == Measure::objects) meaning = std::string(pool_prefix).append(count_prefix).append(resource);
}

std::string_view QuotaKey::summed_resource() const {
  if (measure == Measure::storage) return "storage";
  return measure == Measure::request || measure == Measure::limit ? subject : std::string_view();
}

}  // namespace allot
