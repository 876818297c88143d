#pragma once

#include <set>

#include "server/commands/check/leavers.h"

namespace allot {

// The stored objects of a Helm release.
class Release {
 public:
  // With no name there is none.
  explicit Release(std::string name) : name_(std::move(name)) {}

  explicit operator bool() const { return !name_.empty(); }
  void notice(const StoredManifest& stored);
  // Call it once the namespace is known. It adds the release's objects to `leavers`.
  void resolve(const std::string& ns, const State& state, Leavers& leavers);

  // With no release, it is an upgrade if a workload of the bundle is stored.
  bool is_upgrade(const Bundle& bundle, const State& state) const;

  // The Secret in which Helm keeps the new revision.
  Entry next_secret() const;
  // Helm keeps ten revisions. It deletes the oldest just before it makes the next, too late for a quota to notice.
  bool has_full_history() const { return revisions_.size() >= kept_revisions; }
  void remove_oldest_secrets(State& state) const;

 private:
  static constexpr std::size_t kept_revisions = 10;

  std::string secret_prefix() const { return "sh.helm.release.v1." + name_ + ".v"; }

  const std::string name_;
  std::string ns_;
  std::vector<std::pair<std::string, Finding::Subject>> members_;  // Each with the namespace of its release.
  std::set<std::int64_t> revisions_;
};

}  // namespace allot
