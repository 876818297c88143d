#include "server/webhook/rules/registration/stored_configuration.h"

#include <algorithm>

#include "admission/base/text.h"
#include "server/webhook/rules/registration/entry.h"

namespace allot {
namespace {

std::string path_of_entry(const Field& entry) {
  const Field client = entry["clientConfig"];
  if (!client["url"]) return client["service"]["path"].string();
  const std::string_view url = client["url"].text();
  return std::string(url.substr(std::min(url.find('/', std::string_view("https://").size()), url.size())));
}

}  // namespace

std::vector<std::string> StoredConfiguration::paths_in_use() const {
  std::vector<std::string> paths = former_paths;
  if (!own_path.empty()) paths.push_back(own_path);
  if (has_fixed_entries) paths.emplace_back(open_review_path);
  return paths;
}

StoredConfiguration read_stored_configuration(const Field& configuration) {
  const Field metadata = configuration["metadata"];
  const Field annotations = metadata["annotations"];
  StoredConfiguration stored{
      .uid = metadata["uid"].string(),
      .version = metadata["resourceVersion"].string(),
      .allows_overlap = annotations[StoredConfiguration::overlap_annotation].text() == "true",
      .former_paths = split(annotations[StoredConfiguration::former_paths_annotation].text(), ',')};
  for (const Field entry : configuration["webhooks"].items()) {
    stored.bundles.insert(entry["clientConfig"]["caBundle"].string());
    if (is_own_entry(entry["name"].text())) {
      stored.own_entries += to_json(entry);
      stored.own_path = path_of_entry(entry);
    } else {
      stored.other_entries.push_back(to_json(entry));
      stored.has_fixed_entries = stored.has_fixed_entries || path_of_entry(entry) == open_review_path;
    }
  }
  return stored;
}

}  // namespace allot
