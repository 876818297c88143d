#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "server/status/overview.h"

namespace allot {
namespace {

using Basis = Overview::Basis;
using Writer = rapidjson::PrettyWriter<rapidjson::StringBuffer>;

// RapidJSON would pass stray bytes through.
void write(Writer& out, std::string_view text) {
  const std::string quoted = json_string(text);
  out.RawValue(quoted.data(), quoted.size(), rapidjson::kStringType);
}

void write_member(Writer& out, std::string_view key, std::string_view text) {
  write(out, key);
  write(out, text);
}

void write_member(Writer& out, std::string_view key, std::int64_t number) {
  write(out, key);
  out.Int64(number);
}

void write_texts(Writer& out, std::string_view key, const std::vector<std::string>& texts) {
  write(out, key);
  out.StartArray();
  for (const std::string& text : texts) write(out, text);
  out.EndArray();
}

template <class Item, class WriteMembers>
void write_objects(Writer& out, std::string_view key, const std::vector<Item>& items, WriteMembers write_members) {
  write(out, key);
  out.StartArray();
  for (const Item& item : items) {
    out.StartObject();
    write_members(item);
    out.EndObject();
  }
  out.EndArray();
}

void write_subject(Writer& out, const auto& subject) {
  write_member(out, "kind", subject.kind);
  write_member(out, "namespace", subject.ns);
  write_member(out, "name", subject.name);
}

std::string_view basis_name(Basis basis) {
  if (basis == Basis::counted) return "counted";
  if (basis == Basis::reported) return "status";
  return basis == Basis::at_least ? "partial" : "none";
}

// `used` and `free` hold only what is whole, so that a script cannot take a part for it.
void write_quota(Writer& out, const Overview::QuotaUsage& quota) {
  using Line = Overview::Line;
  const auto by_key = [&](std::string_view name, auto text_of) {
    write(out, name);
    out.StartObject();
    for (const Line& line : quota.lines)
      if (const std::string text = text_of(line); !text.empty()) write_member(out, line.meter.key, text);
    out.EndObject();
  };
  write_subject(out, quota);
  write_texts(out, "scopes", quota.scopes);
  by_key("hard", [](const Line& line) { return line.hard.to_string(); });
  by_key("used", [](const Line& line) { return line.is_known() ? line.used.to_string() : ""; });
  by_key("free", [](const Line& line) { return line.is_known() ? line.free().to_string() : ""; });
  by_key("usedAtLeast", [](const Line& line) { return line.basis == Basis::at_least ? line.used.to_string() : ""; });
  by_key("basis", [](const Line& line) { return std::string(basis_name(line.basis)); });
  write_objects(out, "largestUsers", quota.users, [&](const Overview::User& user) {
    write_member(out, "name", user.name);
    by_key("used", [&](const Line& line) {
      const Quantity& used = user.used[&line - quota.lines.data()];
      return used.is_zero() ? "" : used.to_string();
    });
  });
}

}  // namespace

std::string overview_as_json(const Overview& overview) {
  rapidjson::StringBuffer buffer;
  Writer out(buffer);
  out.SetIndent(' ', 2);
  out.StartObject();
  write_objects(out, "quotas", overview.quotas, [&](const Overview::QuotaUsage& quota) { write_quota(out, quota); });
  write_objects(out, "blocked", overview.blocked, [&](const Overview::Blocked& workload) {
    write_subject(out, workload);
    write_member(out, "replicas", workload.replicas);
    write_member(out, "fit", workload.fit);
    write_texts(out, "reasons", workload.reasons);
  });
  write_objects(out, "nodes", overview.nodes, [&](const Overview::NodeVolumes& node) {
    write_member(out, "name", node.node);
    write_member(out, "driver", node.driver);
    write_member(out, "limit", node.limit);
    write_member(out, "used", node.used);
    write_member(out, "basis", basis_name(overview.nodes_basis));
  });
  write_texts(out, "notes", overview.notes);
  out.EndObject();
  return std::string(buffer.GetString(), buffer.GetSize()) + "\n";
}

}  // namespace allot
