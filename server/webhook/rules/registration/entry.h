#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "admission/json/writer.h"
#include "admission/values/labels.h"

namespace allot {

// One entry of a ValidatingWebhookConfiguration, but for where it sends its reviews.
struct WebhookEntry {
  // Some operations on one resource, such as "pods", "jobs.batch" or "deployments.apps", or on a subresource of it.
  struct Rule {
    std::string resource;
    std::string subresource;
    std::vector<std::string> operations;
    bool operator==(const Rule&) const = default;
  };
  // A write is sent only if it meets every condition of the entry.
  struct Condition {
    std::string name;
    std::string expression;  // In CEL.
    bool operator==(const Condition&) const = default;
  };

  std::string name;
  bool fails_closed = false;
  LabelSelector namespaces;
  LabelSelector objects;
  std::vector<Rule> rules;
  std::vector<Condition> conditions;

  bool operator==(const WebhookEntry&) const = default;
};

// allot's own entries have names that end in one of these. It leaves any other entry as it is.
inline constexpr std::string_view closed_entry_suffix = ".quota.allot.dev";
inline constexpr std::string_view open_entry_suffix = ".advice.allot.dev";
bool is_own_entry(std::string_view name);

// Where the API server sends reviews: to a Service, or if `url` is set, to that.
struct WebhookTarget {
  std::string url;  // With no path.
  std::string service;
  std::string service_namespace;
  int service_port = 443;
  std::chrono::seconds timeout{3};
};

// `bundle` is in base64.
void write_entry(JsonWriter& out, const WebhookEntry& entry, const WebhookTarget& target, std::string_view path,
                 std::string_view bundle);

}  // namespace allot
