#include "server/webhook/rules/registration/entry_keeper.h"

#include <algorithm>
#include <set>

#include "admission/base/text.h"
#include "quota/view/enforcement.h"

namespace allot {
namespace {

void write_list_annotation(JsonWriter& out, std::string_view name, const std::vector<std::string>& items) {
  if (items.empty()) return out.key(name).null();
  out.member(name, join(items, ","));
}

std::vector<std::string> labels_selected_by(const std::vector<WebhookEntry>& entries) {
  std::set<std::string> labels;
  for (const WebhookEntry& entry : entries)
    for (const Requirement& requirement : entry.namespaces.requirements) labels.insert(requirement.key);
  return {labels.begin(), labels.end()};
}

}  // namespace

std::optional<EntryKeeper::Write> EntryKeeper::next(const StoredConfiguration& stored,
                                                    const std::vector<WebhookEntry>& wanted,
                                                    const std::string& fresh_secret, Instant now) const {
  // The chart of 0.2.0 is back, or someone has registered allot by hand. Entries that stayed would never change again.
  if (stored.has_fixed_entries && !stored.allows_overlap) {
    if (stored.own_entries.empty()) return std::nullopt;
    return Write{.former_paths = {stored.own_path}};
  }

  Write write{.entries = wanted, .path = stored.own_path, .former_paths = stored.former_paths};
  const bool is_our_path = written_ && written_->path == stored.own_path;
  const Duration age = now - path_changed_at_;
  if (stored.has_fixed_entries) {
    // A replica of 0.2.0 may get the call, and knows no other path.
    write.path = open_review_path;
  } else if (!is_our_path || write.path.size() <= open_review_path.size() || age >= lifetime_) {
    write.path = std::string(open_review_path) + "/" + fresh_secret;
  }

  if (is_our_path && age >= std::min<Duration>(longest_grace, lifetime_ / 2)) write.former_paths.clear();
  if (write.path != stored.own_path && !stored.own_path.empty()) write.former_paths.push_back(stored.own_path);
  while (write.former_paths.size() > max_former_paths) write.former_paths.erase(write.former_paths.begin());

  if (write == written_ && stored.own_entries == written_as_ && stored.former_paths == write.former_paths)
    return std::nullopt;
  return write;
}

void EntryKeeper::on_written(Write write, const StoredConfiguration& result, Instant now) {
  if (!written_ || written_->path != write.path) path_changed_at_ = now;
  written_ = std::move(write);
  written_as_ = result.own_entries;
}

std::string write_configuration_patch(const StoredConfiguration& stored, const EntryKeeper::Write& write,
                                      const WebhookTarget& target, std::string_view bundle) {
  return json_object([&](JsonWriter& out) {
    out.object("metadata", [&] {
      out.member("resourceVersion", stored.version);
      out.object("annotations", [&] {
        write_list_annotation(out, StoredConfiguration::former_paths_annotation, write.former_paths);
        write_list_annotation(out, Registration::selected_labels_annotation, labels_selected_by(write.entries));
      });
    });
    out.array("webhooks", [&] {
      for (const std::string& other : stored.other_entries) out.raw(other);
      for (const WebhookEntry& entry : write.entries) write_entry(out, entry, target, write.path, bundle);
    });
  });
}

}  // namespace allot
