#pragma once

#include "server/commands/check/rehearsal.h"
#include "server/commands/check/summary.h"

namespace allot {

// Adds what became of one bundle to the report.
class Reporter {
 public:
  // Before the bundle is applied.
  Reporter(const CheckOptions& options, const Bundle& bundle, const Judge& judge, const LoadedSource& loaded,
           Summary& summary);

  void report(const Rehearsed& rehearsed);

 private:
  std::string file_of(const Entry& entry) const;
  std::vector<std::string> limited_keys(const std::string& ns, const ResourceList& usage) const;
  void add(const Entry& entry, const Report::Subject& subject, Remark remark);
  void add_outcome(const Outcome& outcome);
  void add_forecast(const Outcome& outcome, const Report::Subject& subject);
  void add_omission(const Entry& entry, WhyNotJudged why);
  void add_entry(const Entry& entry, const std::vector<const Outcome*>& outcomes);
  void add_stored_conflicts();
  void add_quotas(const std::map<std::uint64_t, Demand>& needs);
  void add_unchecked_namespaces();

  const CheckOptions& options_;
  const Bundle& bundle_;
  const Judge& judge_;
  const LoadedSource& loaded_;
  std::map<std::pair<QuotaRef, std::string>, Quantity> before_;
  Summary& summary_;
  Report& report_;
  const std::size_t first_finding_;  // Those before it are of other bundles.
};

}  // namespace allot
