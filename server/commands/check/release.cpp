#include "server/commands/check/release.h"

#include <algorithm>

#include "admission/base/text.h"

namespace allot {

void Release::notice(const StoredManifest& stored) {
  const Field annotations = stored.json["metadata"]["annotations"];
  // A Deployment copies its annotations to its ReplicaSets.
  if (!*this || annotations["meta.helm.sh/release-name"].text() != name_ || stored.object.owner ||
      annotations["helm.sh/resource-policy"].text() == "keep")
    return;
  members_.emplace_back(annotations["meta.helm.sh/release-namespace"].string(), Finding::Subject::of(stored.object));
}

void Release::resolve(const std::string& ns, const State& state, Leavers& leavers) {
  if (!*this) return;
  ns_ = ns;
  std::erase_if(members_, [&](const auto& member) { return member.first != ns && !member.first.empty(); });
  for (const auto& [release_ns, member] : members_) leavers.add(member);
  const std::string prefix = secret_prefix();
  for (const ObjectPtr& secret : state.in("secrets", ns)) {
    if (!secret->name.starts_with(prefix)) continue;
    if (const auto revision = parse_whole<std::int32_t>(secret->name.substr(prefix.size())))
      revisions_.insert(*revision);
  }
}

bool Release::is_upgrade(const Bundle& bundle, const State& state) const {
  if (*this) return !members_.empty() || !revisions_.empty();
  return std::any_of(bundle.entries().begin(), bundle.entries().end(), [&](const Entry& entry) {
    return !entry.hook && as<Workload>(entry.stored_in(state)) != nullptr;
  });
}

Entry Release::next_secret() const {
  Entry entry{.file = "--release", .line = 1, .kind = "Secret", .object = std::make_shared<Object>()};
  entry.object->resource = "secrets";
  entry.object->ns = ns_;
  entry.object->name = secret_prefix() + std::to_string(revisions_.empty() ? 1 : *revisions_.rbegin() + 1);
  entry.shown_name = entry.object->name;
  return entry;
}

void Release::remove_oldest_secrets(State& state) const {
  auto oldest = revisions_.begin();
  for (std::size_t kept = revisions_.size(); kept >= kept_revisions; --kept)
    state.erase("secrets", ns_, secret_prefix() + std::to_string(*oldest++));
}

}  // namespace allot
