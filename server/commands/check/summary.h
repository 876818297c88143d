#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/commands/check/check.h"
#include "server/commands/check/repository/inputs.h"

namespace allot {

// Gathers what the bundles of one check have to say, and sums up by cause what was skipped or not judged.
class Summary {
 public:
  explicit Summary(const CheckOptions& options) : options_(options) { report.fail_on = options.fail_on; }

  // `ignored` has the rules that are silenced for it alone. Under --strict, an omission is an error too.
  void add_finding(Report::Finding finding, const std::set<Rule>& ignored = {});
  void add_omission(Omission omission, const std::set<Rule>& ignored = {});
  // All names with the same text around them go into one note.
  void add_to_note(std::string before, const std::string& name, std::string after = ".");

  Report finish(const Inputs& inputs) &&;

  Report report;

 private:
  struct ListNote {
    std::string before;
    std::string after;
    std::set<std::string> names;
  };

  const CheckOptions& options_;
  std::vector<ListNote> list_notes_;
};

// A sentence for each cause, such as "Skipped a, b (no manifest)."
std::vector<std::string> say_skipped(const std::vector<Skipped>& skipped);
std::vector<std::string> say_omissions(const std::vector<Omission>& omissions);

}  // namespace allot
