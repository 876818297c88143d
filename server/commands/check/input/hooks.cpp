#include "server/commands/check/input/hooks.h"

#include <algorithm>

#include "admission/base/text.h"

namespace allot {
namespace {

std::vector<std::string> words_of(const Field& annotation) {
  std::string text = annotation && annotation.value()->IsString() ? lower_case(annotation.text()) : "";
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return split(text, ',');
}

bool has(const std::vector<std::string>& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace

Hook::Hook(const Field& metadata) {
  const Field annotations = metadata["annotations"];
  events = words_of(annotations["helm.sh/hook"]);
  for (const std::string& text : words_of(annotations["helm.sh/hook-weight"]))
    weight = parse_whole<std::int64_t>(text).value_or(0);
  is_deleted_on_success = has(words_of(annotations["helm.sh/hook-delete-policy"]), "hook-succeeded");
}

// With nothing of the release in sight, what is stored may just be hidden, so an upgrade's hooks are judged too.
bool Hook::runs(Phase phase, bool is_upgrade, bool is_certain) const {
  if (phase == Phase::test) return has(events, "test") || has(events, "test-success");
  const std::string when = phase == Phase::before ? "pre-" : "post-";
  return (!is_upgrade && has(events, when + "install")) ||
         ((is_upgrade || !is_certain) && has(events, when + "upgrade"));
}

}  // namespace allot
