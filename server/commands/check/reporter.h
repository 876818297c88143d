#pragma once

#include "server/commands/check/check.h"
#include "server/commands/check/rehearsal.h"

namespace allot {

// Makes the report of one check.
class Reporter {
 public:
  // Before the bundle is applied.
  Reporter(const CheckOptions& options, const Bundle& bundle, const Judge& judge, const LoadedSource& loaded);

  // `gaps` are the first of its notes.
  Report report(Rehearsed rehearsed, std::vector<std::string> gaps) &&;

 private:
  void add(const Entry& entry, const Report::Subject& subject, Remark remark);
  void add_outcome(const Outcome& outcome);
  void add_entry(const Entry& entry);
  void add_stored_conflicts();
  void add_quotas(const std::map<std::uint64_t, Demand>& needs);
  void add_unchecked_namespaces();
  void add_what_was_not_judged();

  const CheckOptions& options_;
  const Bundle& bundle_;
  const Judge& judge_;
  const LoadedSource& loaded_;
  std::map<std::pair<QuotaRef, std::string>, Quantity> before_;
  std::set<std::string> unforecast_kinds_;
  std::vector<std::string> unsized_daemons_;
  Report report_;
};

// "Skipped a, b (no manifest)." and the like.
std::vector<std::string> say_skipped(const std::vector<Skipped>& skipped);

}  // namespace allot
